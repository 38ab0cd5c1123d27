/* One thread's slots, and what the mode knows about them. */
#pragma once

#include "calls/calls.h"
#include "os/heap.h"
#include "os/lock.h"
#include "queue/queue.h"
#include "trace/changes.h"
#include "trace/trace.h"

enum {
	LUGE_OUTGROWN_MAX = 4,
};

/* See ring.h. */
struct luge_growth {
	struct luge_mapped extent; /* unmapped while the slots are in the ring's own chunk */
	/* Still mapped: a signal handler may have interrupted a trampoline that points there. */
	struct luge_mapped outgrown[LUGE_OUTGROWN_MAX];
	size_t outgrown_count;
	uint64_t moved_at;        /* the slots before this position were in smaller buffers */
	uint64_t postponed_until; /* the producer's: a position, or 0 if it was never refused */
};

struct luge_stream {
	struct luge_mapped ring;
	struct luge_queue queue;
	/* Its holder is the queue's consumer, and owns the fields below. */
	struct luge_lock drain_lock;
	struct luge_growth growth;
	struct luge_heap heap;
	struct luge_calls calls;
	uint64_t tracked; /* the position that `calls` has reached */
	struct luge_change_cursor changes;
	void *mode_state; /* the mode's state_bytes, zeroed by luge_stream_init() */
};

static inline bool luge_stream_has_ring(const struct luge_stream *stream)
{
	return stream->queue.state;
}

/* Forgets the open frames, and anything that a fork may have left half changed. */
void luge_stream_init(struct luge_stream *stream);

/* Stops the recording, and returns -ECANCELED. */
int luge_stream_out_of_memory(void);

/* These need the drain lock. Those that return int give 0 or -ECANCELED, as a mode's do. */

/* Feeds the mode the slots up to a published position, and the patch changes among them. */
int luge_stream_track(struct luge_stream *stream, uint64_t position);

/* Passes the patch changes up to this number. All slots from before them have been tracked. */
void luge_stream_pass_changes(struct luge_stream *stream, uint64_t number);

/* A mode's `feed` and `pass_change`, if it needs only the open frames. */
int luge_stream_feed_frames(struct luge_stream *stream, const struct luge_slot *slots,
			    size_t count);
void luge_stream_drop_frames(struct luge_stream *stream, const struct luge_patch_change *change);
/* A mode's `flush`, if it keeps nothing in the ring. */
int luge_stream_consume_all(struct luge_stream *stream);

/* The record for the slots from a position on. The counts are the caller's to fill in. */
struct luge_events_record luge_stream_describe(const struct luge_stream *stream, uint64_t position);

/* Makes the scratch's chunk from its record, its packer's slots, and so much of its dates. */
void luge_stream_seal(size_t dates_bytes);
