/*
 * The profiler adds the calls of one thread after another to a profile. The agent feeds it each
 * buffer that it drains, and a reader continues with the slots that were still in the ring.
 */
#pragma once

#include "calls/profiler_state.h"

/* Those that return int give 0 or -ENOMEM. After -ENOMEM, the profiler can only be released. */

/* The profiler must not be moved. Release it even on failure. `calls` is zeroed or initialised. */
int luge_profiler_init(struct luge_profiler *profiler, struct luge_calls *calls,
		       struct luge_allocator *allocator, uint64_t max_paths);
/* Does not release `calls`, which belongs to the caller. */
void luge_profiler_release(struct luge_profiler *profiler);

/* No call may be open. */
int luge_profiler_begin_thread(struct luge_profiler *profiler, uint32_t serial);

/* Accepts any bytes as slots. Patch changes that precede them must have been passed already. */
int luge_profiler_feed(struct luge_profiler *profiler, const struct luge_slot *slots, size_t count);

/* Adds a wait to the innermost open calls, as its slot would. */
void luge_profiler_add_wait(struct luge_profiler *profiler, struct luge_wait wait);

/* Applies the trace's next patch change. */
void luge_profiler_pass_change(struct luge_profiler *profiler,
			       const struct luge_patch_change *change);

/* The calls that are still open count up to this time, and are not whole. */
int luge_profiler_end_thread(struct luge_profiler *profiler, uint64_t ticks);

/* Reopens the calls in a checkpoint of another profiler's `calls`. No call may be open. */
int luge_profiler_resume(struct luge_profiler *profiler,
			 const struct luge_profiler_progress *progress,
			 const struct luge_slot *checkpoint, size_t count);
