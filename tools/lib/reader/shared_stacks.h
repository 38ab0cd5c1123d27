/*
 * The coroutine stacks of a process whose threads are read together. One walker holds them all, and
 * is given each thread's slots on them in time order, so a call can end on any thread.
 */
#pragma once

#include "lib/reader/blind_spots.h"
#include "lib/reader/walker.h"

/* A thread, for as long as a stack may refer to it. */
struct luge_runner {
	const struct luge_tracefile_thread *thread;
	bool is_selected;
	struct walker *walker; /* NULL once it has been read, and `last` is set */
	struct luge_running_totals last;
	enum luge_end last_end; /* of the calls that were open then */
	bool has_ended;
	uint64_t gap_count;
	size_t open_count; /* of the calls on shared stacks that were entered as this thread's */
};

struct luge_shared_stacks {
	struct walker walker;
	const struct luge_tracefile_thread *current_thread; /* that the latest items are of */
	struct luge_blind_spots blind;
	LUGE_ARRAY(struct luge_visit) visits; /* by stack id */
	uint64_t ticks;                       /* how far the threads have been read */
	struct luge_runner *actor;            /* whose slot is being fed, or NULL */
	bool is_at_end;
};

/*
 * `walker` is that of the thread that is being read. The stacks must not be moved. Returns 0 or
 * -ENOMEM. Release them in either case.
 */
int luge_shared_stacks_init(struct luge_shared_stacks *shared, const struct walker *walker,
			    struct luge_runs *runs);
/* Ends the calls that are still open, once every runner has been read. */
void luge_shared_stacks_finish(struct luge_shared_stacks *shared);
void luge_shared_stacks_release(struct luge_shared_stacks *shared);

/* Resumes the thread, unless the latest items are its own. */
void luge_shared_stacks_turn_to(struct luge_shared_stacks *shared,
				const struct luge_runner *runner);

/*
 * Acts on the patch changes up to this time. Call it before a runner's pause, and before the
 * functions below.
 */
void luge_shared_stacks_advance(struct luge_shared_stacks *shared, uint64_t ticks);

/*
 * Takes an event, or a checkpoint's frame, that is on none of the runner's own stacks. The runner's
 * walker has come to its time. Returns 0 or -ENOMEM.
 */
int luge_shared_stacks_feed(struct luge_shared_stacks *shared, struct luge_runner *runner,
			    const struct luge_slot *slot);
/* Takes a LUGE_SLOT_STACK for a coroutine. One from a checkpoint may be out of date. */
int luge_shared_stacks_declare(struct luge_shared_stacks *shared, struct luge_runner *runner,
			       const struct luge_slot *slot, bool is_restated);
/* Drops the stacks in a range that the runner now uses as its own. */
void luge_shared_stacks_drop(struct luge_shared_stacks *shared, struct luge_runner *runner,
			     uint64_t low, uint64_t high);
