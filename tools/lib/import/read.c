#include "lib/import/read.h"

#include "lib/import/basic.h"
#include "lib/import/fdr.h"
#include "lib/util/human.h"

int luge_xray_log_read(struct luge_xray_log *log, struct luge_xray_sink *sink)
{
	int error = log->is_fdr ? luge_xray_read_fdr(log, sink) : luge_xray_read_basic(log, sink);

	if (log->is_cut)
		luge_xray_log_warn(
			log,
			"it is cut at byte %llu; what came before is sound, so copy it again for the rest",
			(unsigned long long)log->file_bytes);
	if (log->damaged_bytes)
		luge_xray_log_warn(
			log,
			"it has %s of damage, the first at byte %llu; the records there are left out",
			luge_human_size(log->damaged_bytes).text,
			(unsigned long long)log->first_damage);
	return error;
}
