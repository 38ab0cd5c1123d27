/* Trace mode's consumer: it turns a thread's full buffers into chunks of the trace. */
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
	struct luge_calls calls; /* as of the queue's head */
	uint64_t slots_since_checkpoint;
};

/* Forgets the open frames, and anything that a fork may have left half changed. */
void luge_stream_init(struct luge_stream *stream);

/* The rest need the drain lock, and return 0 or, once the recording has stopped, -ECANCELED. */

/* Begins the stream of another thread. */
int luge_stream_restart(struct luge_stream *stream, const struct luge_thread_record *thread);

/* Writes the oldest published slots, at most a buffer, as one chunk. */
int luge_stream_drain(struct luge_stream *stream, struct luge_scratch *scratch);
/* Writes all that is published. */
int luge_stream_drain_all(struct luge_stream *stream, struct luge_scratch *scratch);
