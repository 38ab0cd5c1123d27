/*
 * A thread's slots in order, each exactly once: those of its chunks, and then those of its ring,
 * from each file that has a piece of it.
 */
#pragma once

#include "format/unpack.h"
#include "reader/trace.h"

struct luge_run {
	const struct luge_slot *slots; /* they last until the next call */
	size_t count;
	size_t dropped_count; /* by the sieve, from among these */
	uint64_t anchor_ticks;
	/* Slots are missing before these, which then begin with a checkpoint if there is one. */
	bool follows_gap;
	bool gap_is_overwritten; /* by the ring between two snapshots, and so not lost */
};

/* The whole tick count of a slot that has a time. */
static inline uint64_t luge_run_ticks(const struct luge_run *run, size_t index)
{
	return luge_slot_whole_ticks(&run->slots[index], run->anchor_ticks);
}

struct luge_runs {
	struct luge_trace *home;  /* as it was opened */
	struct luge_trace *trace; /* that `fd` reads */
	int fd;
	struct luge_unpacker *unpacker;
	struct luge_bytes payload;
	struct luge_slot *slots;

	const struct luge_trace_thread *whole; /* as it was started */
	size_t pieces_begun;
	const struct luge_trace_thread *thread; /* the piece in `trace` */
	size_t chunks_read;
	uint64_t tail_slots_read;
	uint64_t sequence;     /* of the next slot to give */
	bool wants_checkpoint; /* no slot has been given yet */
};

/* If the file can no longer be read, the trace gets a warning and its threads seem empty. */
void luge_runs_open(struct luge_runs *runs, struct luge_trace *trace);
void luge_runs_close(struct luge_runs *runs);

void luge_runs_start(struct luge_runs *runs, const struct luge_trace_thread *thread);
/*
 * Right after the start: passes over the chunks before the last checkpoint that is surely earlier
 * than a time, counted from the trace's start. That makes no gap.
 */
void luge_runs_seek(struct luge_runs *runs, uint64_t ns);
/* Returns false at the end of the thread. A chunk that will not unpack is a warning and a gap. */
bool luge_runs_next(struct luge_runs *runs, struct luge_run *run);

/* Starts the thread, and gives the time of its first slot that has one; or UINT64_MAX. */
uint64_t luge_runs_first_ticks(struct luge_runs *runs, const struct luge_trace_thread *thread);
