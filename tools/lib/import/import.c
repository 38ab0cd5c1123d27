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

static int load(struct luge_recording *recording, char *const *paths, size_t count,
		const struct luge_importer *importer, struct luge_problem *problem)
{
	int error = luge_recording_load(recording, paths, count, importer, problem);

	for (size_t i = 0; i < recording->skipped.count; i++)
		luge_say("skipped: %s", recording->skipped.items[i].text);
	if (error == -ENOMEM)
		luge_fail_out_of_memory();
	return error;
}

int luge_xray_load(struct luge_recording *recording, char *const *paths, size_t count,
		   struct luge_xray_maps *maps, struct luge_problem *problem)
{
	const struct mapped_importer mapped = {{is_log, convert}, maps};

	return load(recording, paths, count, &mapped.importer, problem);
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

int luge_load_without_logs(struct luge_recording *recording, char *const *paths, size_t count,
			   struct luge_problem *problem)
{
	return load(recording, paths, count, &(struct luge_importer){is_named_log, refuse},
		    problem);
}
