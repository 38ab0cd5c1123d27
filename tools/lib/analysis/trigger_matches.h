/* Finds, among the calls of a read, those that set off the triggers of a recording's snapshots. */
#pragma once

#include "lib/analysis/call_set.h"
#include "lib/reader/walk.h"

struct luge_trigger_match {
	const struct luge_tracefile *snapshot;
	const struct luge_tracefile_thread *thread;
	uint32_t function; /* an index in the recording's functions */
	/* As the snapshot's record has them, from the recording's start. */
	uint64_t entry_ns;
	uint64_t exit_ns;
	/* The call that fits best so far. Its thread is NULL if there is none. */
	struct luge_call_span span;
	uint64_t misfit_ns;
	bool is_whole;
};

/* Free the items to end. */
typedef LUGE_ARRAY(struct luge_trigger_match) luge_trigger_matches;

/* Lists the triggers of the selected threads. Returns 0 or -ENOMEM. */
int luge_trigger_matches_list(luge_trigger_matches *triggers, const struct luge_reading *reading);

/* Offer each call that may have set one off, as it is left. */
void luge_trigger_matches_offer(luge_trigger_matches *triggers, const struct luge_call *call,
				const struct luge_call_span *span);

/* After that read. Returns NULL for a call that set no trigger off. */
const struct luge_trigger_match *luge_trigger_matches_find(const luge_trigger_matches *triggers,
							   const struct luge_call_span *span);
