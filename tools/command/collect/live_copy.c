#include "command/collect/live_copy.h"

#include <stdlib.h>

#include "lib/load/load.h"
#include "lib/util/files.h"
#include "lib/util/now.h"
#include "lib/write/snapshot.h"

bool luge_live_copy(int object, FILE *out)
{
	char *path = luge_descriptor_path(object);
	uint64_t now_ns = luge_now_ns(CLOCK_MONOTONIC);
	struct luge_problem problem;
	struct luge_tracefile trace;
	bool is_sound = !luge_tracefile_load(&trace, path, &problem);

	if (is_sound)
		luge_snapshot_write(&trace, now_ns, out);
	luge_tracefile_release(&trace);
	free(path);
	return is_sound;
}
