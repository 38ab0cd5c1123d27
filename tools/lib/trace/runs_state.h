/* The state of a reader of slots. runs.h has its functions. */
#pragma once

#include "calls/dates.h"
#include "format/unpack.h"
#include "lib/trace/damage.h"

/*
 * How far a thread has been read, so that several threads can take turns with one set of buffers.
 */
struct luge_runs_place {
	const struct luge_tracefile_thread *whole; /* the thread given to luge_runs_start() */
	size_t piece;
	size_t group; /* of the piece; past the last, the tail is being read */
	size_t chunk; /* the next one of the group */
	uint64_t sequence, end_sequence;
	bool wants_checkpoint; /* the caller does not know the open frames */
};

struct luge_runs {
	const struct luge_tracefile *home;          /* the trace given to luge_runs_open() */
	const struct luge_tracefile *trace;         /* the one being read */
	const struct luge_tracefile_thread *thread; /* the piece in `trace` */
	uint64_t sequence;                          /* of the next slot to give */
	/* The caller may lower it. No run is given that begins at this slot or later. */
	uint64_t end_sequence;
	/* Damage is appended each time that it is met. The caller may empty the list. */
	luge_damages damage;
	LUGE_ARRAY(struct luge_frame_age) ages; /* see luge_runs_seek_dated() */
	int error;                              /* -ENOMEM once memory has run out, or else 0 */

	/* The rest is private. Of `place`, the two sequence numbers are not kept up. */
	struct luge_runs_place place;
	int fd;
	struct luge_unpacker *unpacker;
	struct luge_bytes chunk; /* the last one read, from its header on */
	struct luge_slot *slots;
	const struct luge_chunk_group *listed_group;
	LUGE_ARRAY(struct luge_listed_chunk) listed;
};
