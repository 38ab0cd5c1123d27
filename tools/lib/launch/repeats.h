/*
 * The layout of a folder with several runs of one program: run-1, run-2 and so on, each a recording
 * of its own. A run that did not finish well is run-N.failed.
 */
#pragma once

#include "lib/util/array.h"

/* The folder of a run, as a string to free. */
char *luge_repeat_path(const char *folder, uint64_t number, bool has_failed);

/* Whether a folder of that name is a run's, failed or not. */
bool luge_is_repeat_name(const char *name);

struct luge_repeats {
	LUGE_ARRAY(char *) finished; /* their paths, in order, each with a slash at its end */
	char *failed;                /* the path of the first run that failed, or NULL */
	char *stray;                 /* likewise, of a trace or a folder that belongs to no run */
};

/* It finds nothing in a file, or in a folder that cannot be read. */
struct luge_repeats luge_repeats_find(const char *folder);
void luge_repeats_release(struct luge_repeats *repeats);
