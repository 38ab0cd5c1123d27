/*
 * A thread's slots in order, each exactly once: those of its chunks, and then those of its ring,
 * from each file that has a piece of it.
 */
#pragma once

#include "format/unpack.h"
#include "lib/trace/tracefile.h"

struct luge_run {
	const struct luge_slot *slots; /* they last until the next call */
	size_t count;
	size_t dropped_count; /* by the call filter, from among these */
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

struct luge_runs {
	struct luge_tracefile *home;  /* the trace given to luge_runs_open() */
	struct luge_tracefile *trace; /* that `fd` reads */
	int fd;
	struct luge_unpacker *unpacker;
	struct luge_bytes payload;
	struct luge_slot *slots;

	const struct luge_tracefile_thread *whole; /* the thread given to luge_runs_start() */
	size_t pieces_begun;
	const struct luge_tracefile_thread *thread; /* the piece in `trace` */
	size_t chunks_read;
	uint64_t tail_slots_read;
	uint64_t sequence;     /* of the next slot to give */
	bool wants_checkpoint; /* no slot has been given yet */
};

/* If the file can no longer be read, the trace gets a warning and its threads seem empty. */
void luge_runs_open(struct luge_runs *runs, struct luge_tracefile *trace);
void luge_runs_close(struct luge_runs *runs);

void luge_runs_start(struct luge_runs *runs, const struct luge_tracefile_thread *thread);
/*
 * Right after the start: passes over the chunks before the last checkpoint that is surely earlier
 * than a time, counted from the trace's start. That makes no gap.
 */
void luge_runs_seek(struct luge_runs *runs, uint64_t ns);
/* Returns false at the end of the thread. A chunk that will not unpack is a warning and a gap. */
bool luge_runs_next(struct luge_runs *runs, struct luge_run *run);

/* Starts the thread, and gives the time of its first slot that has one; or LUGE_NEVER. */
uint64_t luge_runs_first_ticks(struct luge_runs *runs, const struct luge_tracefile_thread *thread);

/*
 * How far a thread has been read, so that several threads can take turns with one set of buffers.
 */
struct luge_runs_place {
	struct luge_runs runs;
};

struct luge_runs_place luge_runs_tell(const struct luge_runs *runs);
void luge_runs_return(struct luge_runs *runs, const struct luge_runs_place *place);

/* Reads slots of a tail, from its `first` on. Returns how many: at most a buffer, 0 at the end. */
size_t luge_tail_read(int fd, const struct luge_tracefile_tail *tail, uint64_t first,
		      struct luge_slot *slots);
