/*
 * Freezing the rings for a snapshot. A frozen buffer is copied before it is overwritten: by its
 * owner or by the snapshot's writer, whoever needs to sooner. A freeze is therefore instant, and
 * costs a thread at most one buffer's copy at a time.
 */
#pragma once

#include "record/stream.h"

/* The positions that a snapshot wants, and that are not yet copied. */
struct luge_frozen {
	uint64_t generation;
	uint64_t from;
	uint64_t to;
	uint64_t events_before;
};

/* A stream's mode_state in ring mode. */
struct luge_history {
	uint64_t checkpoint_events; /* as of the latest checkpoint */
	struct luge_frozen frozen;
};

static inline struct luge_history *luge_history_of(const struct luge_stream *stream)
{
	return stream->mode_state;
}

/* A copy of up to one buffer. */
struct luge_piece {
	struct luge_piece *next;
	uint64_t generation;
	struct luge_events_record record;
	struct luge_slot slots[];
};

/* Freeze, collect each stream, and thaw. Only one snapshot at a time may do so. */
void luge_history_freeze(void);
/* It takes the drain lock, briefly each time. */
void luge_history_collect(struct luge_stream *stream);
/* Returns the pieces, each thread's in order. One for which there was no memory is missing. */
struct luge_piece *luge_history_thaw(void);

/* Frees a piece, and returns the next. */
struct luge_piece *luge_history_free_piece(struct luge_piece *piece);

/* Under the drain lock: copies the frozen buffers that begin before this position. */
void luge_history_save_before(struct luge_stream *stream, uint64_t position);

/* The least LUGE_BUFFER whose ring is sure to keep this many bytes of slots. */
uint64_t luge_history_ring_to_hold(uint64_t bytes);
