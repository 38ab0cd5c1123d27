/* One thread's slots, and what the writers know about them. */
#pragma once

#include "format/calls.h"
#include "platform/heap.h"
#include "platform/lock.h"
#include "queue/queue.h"
#include "writers/scratch.h"

struct luge_stream {
	struct luge_queue queue;
	/* Its holder is the queue's consumer, and owns the fields below. */
	struct luge_lock drain_lock;
	struct luge_heap heap;
	struct luge_calls calls;
	uint64_t followed; /* the position that `calls` has reached */
	uint64_t passed_switch_ticks;

	/* As of the latest checkpoint. */
	uint64_t checkpoint_position;
	uint64_t checkpoint_events;

	/* The history that a snapshot wants, and that is not yet copied. */
	struct {
		uint64_t generation;
		uint64_t from;
		uint64_t to;
		uint64_t events_before;
	} frozen;
};

/* Forgets the open frames, and anything that a fork may have left half changed. */
void luge_stream_init(struct luge_stream *stream);

/*
 * Recording starts or stops now. Frames that are open may return unseen, so checkpoints drop them.
 */
void luge_stream_note_switch(uint64_t ticks);

/* These two need the drain lock, and return 0 or, once the recording has stopped, -ECANCELED. */

/* Begins the stream of another thread. */
int luge_stream_restart(struct luge_stream *stream, const struct luge_thread_record *thread);
/* Follows the open frames up to a published position. */
int luge_stream_follow(struct luge_stream *stream, uint64_t position);

/* The record for the slots from a position on. The counts are the caller's to fill in. */
struct luge_events_record luge_stream_describe(const struct luge_stream *stream, uint64_t position);

/* Makes the scratch's chunk from its record, and from the slots that its packer has been given. */
void luge_stream_seal(struct luge_scratch *scratch);
