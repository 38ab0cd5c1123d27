#include "lib/import/import.h"

#include "lib/import/convert.h"
#include "lib/import/log.h"

struct mapped_importer {
	struct luge_importer importer;
	struct luge_xray_maps *maps;
};

static bool is_log(const struct luge_importer *importer, const char *path, bool is_named)
{
	(void)importer;
	return luge_xray_is_log(path, is_named);
}

static int convert(const struct luge_importer *importer, const char *path,
		   luge_converted_files *files, struct luge_problem *problem)
{
	return luge_xray_convert(
		path, LUGE_CONTAINER_OF(importer, struct mapped_importer, importer)->maps, files,
		problem);
}

int luge_xray_load(struct luge_recording *recording, char *const *paths, size_t count,
		   struct luge_xray_maps *maps, struct luge_problem *problem)
{
	const struct mapped_importer mapped = {{is_log, convert}, maps};

	return luge_recording_load(recording, paths, count, &mapped.importer, problem);
}

static bool is_named_log(const struct luge_importer *importer, const char *path, bool is_named)
{
	return is_named && is_log(importer, path, is_named);
}

static int refuse(const struct luge_importer *importer, const char *path,
		  luge_converted_files *files, struct luge_problem *problem)
{
	(void)importer;
	(void)files;
	return luge_problem_set(
		problem,
		"%s is an XRay log, which this command does not take; read it with luge report --instr-map",
		path);
}

const struct luge_importer luge_xray_refuser = {is_named_log, refuse};
