/* One thread's slots, and what the writers know about them. */
#pragma once

#include "calls/profiler.h"
#include "os/heap.h"
#include "os/lock.h"
#include "queue/queue.h"
#include "record/scratch.h"
#include "trace/changes.h"
#include "trace/trace.h"

enum {
	/* Each is at least twice the size of the last, from a page up to a counter for every id. */
	LUGE_SLABS_MAX = 16,
	LUGE_OUTGROWN_MAX = 4,
};

/* See growth.h. */
struct luge_growth {
	struct luge_mapped extent; /* unmapped while the slots are in the ring's own chunk */
	/* Still mapped, since a signal handler may have interrupted a trampoline that points there.
	 */
	struct luge_mapped outgrown[LUGE_OUTGROWN_MAX];
	size_t outgrown_count;
	uint64_t moved_at;        /* the slots before this position were in smaller buffers */
	uint64_t postponed_until; /* the producer's: a position, or 0 if it was never refused */
};

struct luge_chunk_writing {
	uint64_t checkpoint_position; /* of the latest checkpoint */
};

struct luge_ring_writing {
	uint64_t checkpoint_events; /* as of the latest checkpoint */
	/* What a snapshot wants, and is not yet copied. */
	struct {
		uint64_t generation;
		uint64_t from;
		uint64_t to;
		uint64_t events_before;
	} frozen;
};

struct luge_profile_writing {
	struct luge_mapped journal;
	uint64_t commit;
};

struct luge_count_writing {
	/* The last is in use; a signal handler may have left a call in another. */
	struct luge_mapped slabs[LUGE_SLABS_MAX];
	size_t slab_count;
	size_t sealed_count; /* the first so many have no user in this stream */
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
	struct luge_profiler *fold; /* if set, it is fed the slots, and feeds `calls` in turn */
	/* Only the chosen writer touches its member. It starts as zeros. */
	union {
		struct luge_chunk_writing chunks;
		struct luge_ring_writing history;
		struct luge_profile_writing profile;
		struct luge_count_writing counters;
	};
};

/* Forgets the open frames, and anything that a fork may have left half changed. */
void luge_stream_init(struct luge_stream *stream);

/* Stops the recording, and returns -ECANCELED. */
int luge_stream_out_of_memory(void);

/* These need the drain lock, and return 0 or, once the recording has stopped, -ECANCELED. */

/* A ring's part of the writer's functions with these names. */
int luge_stream_open(struct luge_stream *stream, struct luge_failure *refusal);
int luge_stream_begin(struct luge_stream *stream, const struct luge_thread_record *thread);
void luge_stream_after_fork_child(struct luge_stream *stream);

/* Follows the open frames up to a published position, through the sieve if there is one. */
int luge_stream_track(struct luge_stream *stream, uint64_t position,
		      struct luge_call_filter *sieve);

/* Passes the switch records up to this number. All slots from before them have been followed. */
void luge_stream_pass_changes(struct luge_stream *stream, uint64_t number);

/* The record for the slots from a position on. The counts are the caller's to fill in. */
struct luge_events_record luge_stream_describe(const struct luge_stream *stream, uint64_t position);

/* Makes the scratch's chunk from its record, and from the slots that its packer has been given. */
void luge_stream_seal(struct luge_scratch *scratch);
