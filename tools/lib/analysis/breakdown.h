/* The second read for the slowest calls: what some chosen calls spent their time on. */
#pragma once

#include "lib/analysis/call_set.h"
#include "lib/analysis/notes.h"
#include "lib/analysis/stalls.h"
#include "lib/analysis/tree.h"

struct luge_breakdown {
	/*
	 * The calls are the root's one child. A recursive call is folded into the one that it
	 * repeats, so that a cause is not spread over many levels.
	 */
	struct luge_tree tree;
	struct luge_stalls stalls;
	/* Only of a slow call. */
	luge_call_path callers;
	struct luge_capture *capture; /* or NULL */
	struct luge_notes notes;
	uint64_t noted_until; /* the position after that of the latest callee in the notes */
};

/* A call can be both. */
enum luge_role {
	LUGE_ROLE_SLOW,
	LUGE_ROLE_TYPICAL,
	LUGE_ROLE_COUNT,
};

/*
 * Adds each chosen call to the breakdown that its label is the index of. The sets are sealed, and
 * the reading's findings, which stay, are of the read that chose them. It reads only where the
 * calls are. Returns 0 or -ENOMEM.
 */
int luge_breakdowns_read(struct luge_breakdown *breakdowns, size_t count,
			 const struct luge_reading *reading, const struct luge_query *wanted,
			 const struct luge_call_set chosen[LUGE_ROLE_COUNT]);

/* The same read for another analysis, which gets those calls with their details, among others. */
int luge_chosen_calls_read(const struct luge_reading *reading, const struct luge_query *wanted,
			   const struct luge_call_set chosen[LUGE_ROLE_COUNT],
			   struct luge_analysis *analysis);

/* Of all its calls. The second is what their waits leave. */
uint64_t luge_breakdown_total_ns(const struct luge_breakdown *breakdown);
uint64_t luge_breakdown_running_ns(const struct luge_breakdown *breakdown);
void luge_breakdown_release(struct luge_breakdown *breakdown);
