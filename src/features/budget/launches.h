/*
 * The first event of a thread or a forked child has a cost of its own, however few follow. That is
 * charged to the function whose event it was, since muting that function is what saves it. A child
 * may end with no word, so it tells its parent at once, through a page that they share.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "record/thread_state.h"

enum {
	LUGE_LAUNCH_BITS = 8,
	/* Fewer launches, or mutings by children, say little of those to come. */
	LUGE_LAUNCHES_LEAST = 16,
};

/* Once an entry has a function, it keeps it. A function that finds no room is not charged. */
struct luge_launch_entry {
	_Atomic uint32_t function;
	_Atomic uint32_t count;
	_Atomic uint32_t mutings; /* by children, each for itself */
	_Atomic uint64_t ticks;
};

struct luge_launches {
	_Atomic uint32_t count; /* of all that has been added since the owner last looked */
	_Atomic uint64_t child_ticks;
	struct luge_launch_entry entries[1 << LUGE_LAUNCH_BITS];
};

/* Where the calling thread's first event is charged, and its cost. `to` is NULL afterwards. */
struct luge_pending_launch {
	struct luge_launches *to;
	uint64_t ticks;
	bool is_of_child;
};

extern LUGE_HIDDEN LUGE_PER_THREAD struct luge_pending_launch luge_pending_launch;
/* From here on, an id of this process may be another function's in its parent. */
extern LUGE_HIDDEN uint32_t luge_inherited_ids_end;

/* These two are scalar code. The second is the feature's on_watched_event. */
struct luge_launch_entry *luge_launches_entry(struct luge_launches *launches, uint32_t function);
void luge_launches_see_event(uint32_t word, uint64_t sp);

/* These are the feature's hooks of the same names. */
void luge_launches_on_trace(bool is_child);
void luge_launches_on_thread(void);
void luge_launches_before_fork(void);
/* Returns the cost of a thread's launch, for this process's account; or 0. */
uint64_t luge_launches_on_pause(void);

/* Whether there are enough to judge by. */
bool luge_launches_are_ready(void);
/* The cost of the children's launches since it was last called. */
uint64_t luge_launches_take_child_ticks(void);
/* The table of this process's threads and children. */
struct luge_launches *luge_launches_own(void);
/* Tells the parent, if there is one, that this process has muted the function. */
void luge_launches_note_muting(uint32_t function);
