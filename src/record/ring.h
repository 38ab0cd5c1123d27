/*
 * A ring starts small, in its own chunk, and moves to a larger extent each time that it comes
 * round, up to LUGE_BUFFER. At a limit it stays as it is, and wraps sooner.
 *
 * Callers hold the stream's drain lock, except as noted here or in mode.h.
 */
#pragma once

#include "record/stream.h"

/* Shared implementations of the luge_mode_ops members of the same names. */
void luge_ring_open_hot_state(uint32_t fork_count);
int luge_ring_open(struct luge_stream *stream, struct luge_failure *refusal);
int luge_ring_begin(struct luge_stream *stream, const struct luge_thread_record *thread);
/*
 * The ring of the thread that forked keeps its addresses, since a signal handler can return to a
 * trampoline that has one.
 */
void luge_ring_after_fork_child(struct luge_stream *stream);

/* For the producer, with no lock, when all its slots are filled: the size to grow to, or 0. */
size_t luge_ring_wanted_bytes(const struct luge_stream *stream);
/* For the producer: moves the ring to an extent of that size. */
void luge_ring_grow(struct luge_stream *stream, const struct luge_mapped *extent);
/* For the producer, with no lock, if there is no such extent. True the first time. */
bool luge_ring_postpone_growth(struct luge_stream *stream);

/* Once the owner is gone: drops its slots, and gives back all but the ring's own chunk. */
void luge_ring_shrink(struct luge_stream *stream);
