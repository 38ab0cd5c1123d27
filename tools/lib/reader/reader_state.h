/* The inside of a reader, for the code that reads parts beside it. */
#pragma once

#include "lib/reader/interleave.h"
#include "lib/reader/sums.h"

enum {
	/* How far past a halt's slot to look for a settled place. */
	LUGE_HALT_SLACK_SLOTS = 4 * LUGE_BUFFER_MAX_SLOTS,
};

enum luge_reader_stage {
	LUGE_READER_BETWEEN, /* two stretches */
	LUGE_READER_SUMS,
	LUGE_READER_ALONE, /* on one thread */
	LUGE_READER_INTERLEAVED,
};

/* Where luge_reader_next() is to return 0 for the time being, unless the reader is already past. */
struct luge_halt {
	const struct luge_stretch *stretch;
	/* The first settled end of a run from this slot on; or 0 for before the stretch. */
	uint64_t slot;
};

struct luge_reader {
	const struct luge_stretch *stretch;
	const struct luge_stretch *end;
	struct luge_halt halt;
	/* It reads for another, and fails with -EAGAIN where threads would be interleaved. */
	bool is_part;
	bool stays_in_thread; /* it halts in place of ending the thread */

	enum luge_reader_stage stage;
	struct luge_run run; /* what is left of it */
	struct luge_sums sums;
	struct luge_crew *crew;
	struct luge_runs runs; /* open while `infos` has a trace */
	struct luge_output output;
	struct walker walker;
	struct luge_function_infos infos;
};

/* Makes a batch of the items in its output. Call it once for them. Returns 0 or its error. */
int luge_reader_batch(struct luge_reader *reader, struct luge_batch *batch);
