/* Finds, among the calls of a walk, those that set off the triggers of a recording's snapshots. */
#pragma once

#include "lib/walk/walk.h"

struct luge_trigger_match {
	const struct luge_tracefile *snapshot;
	const struct luge_tracefile_thread *thread;
	uint32_t function; /* an index in the recording's functions */
	/* As the snapshot's record has them, from the recording's start. */
	uint64_t entry_ns;
	uint64_t exit_ns;
	/* The call that fits best so far. */
	uint64_t serial; /* 0 for none */
	uint64_t misfit_ns;
	bool is_whole;
};

/* Set the recording, and zero the rest. Free the items of `all` to end. */
struct luge_trigger_matches {
	struct luge_recording *recording;
	LUGE_ARRAY(struct luge_trigger_match) all;
};

/* For the first walk only. A serial is any number but 0 that tells a call from the others. */
void luge_trigger_matches_begin_thread(struct luge_trigger_matches *triggers,
				       const struct luge_tracefile *trace,
				       const struct luge_tracefile_thread *thread);
void luge_trigger_matches_offer(struct luge_trigger_matches *triggers, const struct luge_call *call,
				uint64_t serial);

/* After that walk. Returns NULL for a call that set no trigger off. */
const struct luge_trigger_match *
luge_trigger_matches_find(const struct luge_trigger_matches *triggers, uint64_t serial);
