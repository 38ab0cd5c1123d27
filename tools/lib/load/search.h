/* Finds the files that a command's operands mean, and loads them as one recording. */
#pragma once

#include "lib/recording/recording.h"

#define LUGE_DEFAULT_FOLDER "luge.data"

/* Traces in temporary files, one for each process. */
typedef LUGE_ARRAY(FILE *) luge_converted_files;

/* Turns another tracer's logs into traces. */
struct luge_importer {
	/* `is_named`: by the user, rather than found in a folder. */
	bool (*takes)(const struct luge_importer *importer, const char *path, bool is_named);
	/*
	 * Returns 0 with files added, which are the caller's to close. Otherwise it gives a
	 * problem, and -EINVAL if this log cannot be read, or -ENOTSUP if no other could be either.
	 */
	int (*convert)(const struct luge_importer *importer, const char *path,
		       luge_converted_files *files, struct luge_problem *problem);
};

/*
 * Loads files, and the *.luge files of folders and their subfolders; with no paths, the default
 * folder. It also loads the logs that `importer` takes, unless that is NULL. A file named twice
 * counts once, and so does a call that a ring and its snapshots share. A file in a folder that
 * cannot be read is only listed in `skipped`. Returns 0, or a negative errno value with a problem.
 * Release it in either case.
 */
int luge_recording_load(struct luge_recording *recording, char *const *paths, size_t count,
			const struct luge_importer *importer, struct luge_problem *problem);

/* Whether it ends in ".luge". */
bool luge_is_trace_name(const char *name);
