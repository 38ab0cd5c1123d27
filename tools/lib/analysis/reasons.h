/* Whether a call took longer than a typical one by computing, by waiting, or for want of a core. */
#pragma once

#include "lib/analysis/excess.h"

enum luge_reason_kind {
	LUGE_REASON_RUNNING,
	LUGE_REASON_RUNNABLE,
	/* The thread was blocked: in these three kinds of library call, or outside any. */
	LUGE_REASON_LOCK,
	LUGE_REASON_SLEEP,
	LUGE_REASON_LIBCALL,
	LUGE_REASON_BLOCKED,
};

struct luge_reason {
	enum luge_reason_kind kind;
	uint64_t time_ns;
	double typical_ns;
	/* That has most of the excess, or LUGE_NO_FUNCTION if none has. */
	uint32_t function;
	/* It is NULL for running time, and has the most of any runnable time. */
	const struct luge_stall *stall;
};

/* The largest excess first. Free the items. */
typedef LUGE_ARRAY(struct luge_reason) luge_reasons;

/*
 * Lists the reasons that account for LUGE_CAUSE_MIN_PERCENT of one call's excess. If its trace
 * `has_waits` it can tell them all. Otherwise it gives the whole times of blocking library calls.
 * Returns 0 or -ENOMEM.
 */
int luge_reasons_find(luge_reasons *reasons, const struct luge_recording *recording,
		      const struct luge_breakdown *breakdown, const struct luge_typical *typical,
		      bool has_waits);
