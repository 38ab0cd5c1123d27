/* A part of one process's recording, as a trace of its own. Any failure exits. */
#pragma once

#include <stdio.h>

#include "lib/recording/recording.h"
#include "lib/recording/selection.h"

struct luge_cut {
	struct luge_header header;
	struct luge_bytes chunks;
	uint32_t pid;
};

/*
 * `trace` is the last file of its process. Of the selection, only the threads and the window count.
 * Returns false, with nothing to release, if the process has nothing in those.
 */
bool luge_cut_make(struct luge_cut *cut, const struct luge_recording *recording,
		   const struct luge_selection *selection, const struct luge_tracefile *trace,
		   bool redacts);

/* It releases the cut. */
void luge_cut_write(struct luge_cut *cut, FILE *out);
