/* Puts any number of small records in time order, in bounded memory, through a temporary file. */
#pragma once

#include <stdio.h>

#include "lib/util/array.h"

struct luge_timed_record {
	uint64_t ns;
	uint32_t values[4]; /* the caller's */
	uint64_t arrival;   /* the sorter's: records of one time keep their order */
};

/* Zero it to begin. Both functions exit with a message if the temporary file fails. */
struct luge_sorter {
	LUGE_ARRAY(struct luge_timed_record) batch;
	uint64_t count;
	FILE *spill; /* sorted batches, all full but the last */
};

void luge_sorter_add(struct luge_sorter *sorter, struct luge_timed_record record);

/* Passes on every record in order, and releases the sorter. */
void luge_sorter_drain(struct luge_sorter *sorter,
		       void (*write)(void *context, const struct luge_timed_record *record),
		       void *context);
