/* The command's side of a read: the progress bar, and what is done with errors and findings. */
#pragma once

#include "lib/reader/read.h"
#include "lib/util/progress.h"

/* Reads with every core that the process may use, and draws this bar. */
void luge_reading_init(struct luge_reading *reading, struct luge_recording *recording,
		       struct luge_selection *selection, struct luge_progress *progress);

/*
 * Takes what a read returned, and exits if it failed. Otherwise the damage that it found becomes a
 * part of the traces' losses and warnings.
 */
void luge_reading_check(struct luge_reading *reading, int error);

/* As luge_recording_function(), but it exits when out of memory. */
uint32_t luge_function_index(struct luge_recording *recording, const struct luge_tracefile *trace,
			     uint32_t id);
