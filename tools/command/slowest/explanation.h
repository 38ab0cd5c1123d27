/* Why one slow call was slow: its reasons, with the threads behind them. */
#pragma once

#include "command/slowest/result.h"
#include "lib/analysis/holders.h"
#include "lib/analysis/reasons.h"

/* Of the threads that had calls open during a wait, so many of the busiest are shown. */
#define LUGE_BYSTANDERS_MAX 4

struct luge_bystander {
	const struct luge_tracefile_thread *thread;
	enum luge_thread_state state;
	uint64_t running_ns;
	luge_call_path path;
};

struct luge_explained_reason {
	struct luge_reason reason;
	struct luge_holders holders;
	/* For a wait that has no holder: the other threads, during its longest episode. */
	struct luge_bystander bystanders[LUGE_BYSTANDERS_MAX];
	size_t bystander_count; /* those that are not shown too */
};

typedef LUGE_ARRAY(struct luge_explained_reason) luge_explanation;

/* It reads the other threads, for as long as the call waited. Exits on failure. */
luge_explanation luge_explain(struct luge_slowest_result *result,
			      const struct luge_slow_call *slow);
void luge_explanation_release(luge_explanation *explanation);

/* Of a library call's episode. Release them. */
struct luge_values luge_episode_values(struct luge_slowest_result *result,
				       const struct luge_slow_call *slow, uint32_t function,
				       const struct luge_episode *episode);

static inline size_t luge_bystanders_shown(const struct luge_explained_reason *explained)
{
	return LUGE_MIN(explained->bystander_count, LUGE_BYSTANDERS_MAX);
}
