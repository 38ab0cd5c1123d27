/* A thread's slots in order, each exactly once: those of its chunks, and then those of its ring. */
#pragma once

#include "format/unpack.h"
#include "reader/trace.h"

struct luge_run {
	const struct luge_slot *slots; /* they last until the next call */
	size_t count;
	uint64_t anchor_ticks;
	/* Slots are missing before these, which then begin with a checkpoint if there is one. */
	bool follows_gap;
};

struct luge_runs {
	struct luge_trace *trace;
	int fd;
	struct luge_unpacker *unpacker;
	struct luge_bytes payload;
	struct luge_slot *slots;

	const struct luge_trace_thread *thread;
	size_t chunks_read;
	uint64_t tail_slots_read;
	uint64_t sequence;
};

/* If the file can no longer be read, the trace gets a warning and its threads seem empty. */
void luge_runs_open(struct luge_runs *runs, struct luge_trace *trace);
void luge_runs_close(struct luge_runs *runs);

void luge_runs_start(struct luge_runs *runs, const struct luge_trace_thread *thread);
/* Returns false at the end of the thread. A chunk that will not unpack is a warning and a gap. */
bool luge_runs_next(struct luge_runs *runs, struct luge_run *run);
