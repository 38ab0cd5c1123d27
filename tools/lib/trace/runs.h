/*
 * A thread's slots in order, each exactly once: those of its chunks, and then those of its ring,
 * from each file that has a piece of it. Nothing here changes the trace, so several threads may
 * read one at once, each with a struct luge_runs of its own.
 */
#pragma once

#include "lib/trace/runs_state.h"

struct luge_run {
	const struct luge_slot *slots; /* they last until the next call */
	size_t count;
	size_t checkpoint_count; /* how many of the first are a checkpoint */
	size_t dropped_count;    /* by the call filter, from among these */
	uint64_t anchor_ticks;
	/* Slots are missing before these, which then begin with a checkpoint if there is one. */
	bool follows_gap;
	bool gap_is_overwritten; /* by the ring between two snapshots, and so not lost */
};

/* The whole tick count, from the bits that a slot of the run has. */
static inline uint64_t luge_run_extend(const struct luge_run *run, uint64_t ticks)
{
	return run->anchor_ticks + (uint64_t)luge_ticks_since(ticks, run->anchor_ticks);
}

/* The same, of a slot that has a time. */
static inline uint64_t luge_run_ticks(const struct luge_run *run, size_t index)
{
	return luge_run_extend(run, luge_slot_ticks(&run->slots[index]));
}

/* Of the first slot that has a time, or LUGE_NEVER. */
uint64_t luge_run_first_ticks(const struct luge_run *run);

/* If not, the thread may have gone on after its last slot. */
static inline bool luge_thread_is_known_to_end(const struct luge_tracefile *trace,
					       const struct luge_tracefile_thread *thread)
{
	return !trace->stop_cause && (!trace->is_damaged || thread->tail.count);
}

/* The sequence number after the last slot that any of its pieces has. */
uint64_t luge_thread_end_sequence(const struct luge_tracefile_thread *thread);

/*
 * Returns 0 or -ENOMEM; close it in either case. A file that can no longer be opened is damage, and
 * its threads seem empty.
 */
int luge_runs_open(struct luge_runs *runs, const struct luge_tracefile *trace);
void luge_runs_close(struct luge_runs *runs);
/*
 * For whoever loads the trace that it was opened on: closes it, and gives the trace the damage that
 * it met and any lack of memory.
 */
void luge_runs_close_into(struct luge_runs *runs, struct luge_tracefile *trace);

void luge_runs_start(struct luge_runs *runs, const struct luge_tracefile_thread *thread);
/*
 * Returns 1, 0 at the end, or -ENOMEM. A damaged chunk is a gap. If a gap comes just before the
 * end, the last run is an empty one that follows it.
 */
int luge_runs_next(struct luge_runs *runs, struct luge_run *run);

/* Starts the thread, and gives the time of its first slot that has one; or LUGE_NEVER. */
uint64_t luge_runs_first_ticks(struct luge_runs *runs, const struct luge_tracefile_thread *thread);

struct luge_runs_place luge_runs_tell(const struct luge_runs *runs);
void luge_runs_return(struct luge_runs *runs, const struct luge_runs_place *place);

/*
 * The three seeks come right after the start. Each goes to a chunk that has a checkpoint, with no
 * gap, or stays at the start if there is none that fits. If memory runs out, the next
 * luge_runs_next() says so.
 */

/* To the last that is surely earlier than a time, counted from the trace's start. */
void luge_runs_seek(struct luge_runs *runs, uint64_t ns);
/* To the last that begins at or before a slot. */
void luge_runs_seek_slot(struct luge_runs *runs, uint64_t sequence);
/*
 * As luge_runs_seek_slot(), but the checkpoint must be dated. Returns whether it found one. `ages`
 * then has an item for each open frame of the thread's own stack, the outermost first, in even
 * ticks. It finds none if the clock has jumped.
 */
bool luge_runs_seek_dated(struct luge_runs *runs, uint64_t sequence);

struct luge_thread_totals {
	uint64_t calls;        /* its entry slots */
	uint64_t paused_ticks; /* as struct luge_calls counts them */
};

/*
 * Starts the thread, and reads it from its last dated checkpoint on. Returns false if the totals
 * cannot be known so: in format 1, or if the thread has a gap or the clock has jumped.
 */
bool luge_runs_totals(struct luge_runs *runs, const struct luge_tracefile_thread *thread,
		      struct luge_thread_totals *totals);

/*
 * Verifies the chunks of `home` that loading skipped, adding to `damage`. A thread that is being
 * read keeps its place. Returns 0 or -ENOMEM.
 */
int luge_runs_check(struct luge_runs *runs);

/* Reads slots of a tail, from its `first` on. Returns how many: at most a buffer, 0 at the end. */
size_t luge_tail_read(int fd, const struct luge_tracefile_tail *tail, uint64_t first,
		      struct luge_slot *slots);
