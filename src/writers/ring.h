/*
 * Ring mode: the oldest buffer is simply overwritten, unless history is frozen for a snapshot. Then
 * it is copied first, by its owner or by the collector, whoever needs to sooner. A freeze is
 * therefore instant, and costs a thread at most one buffer's copy at a time.
 */
#pragma once

#include "record/stream.h"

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
