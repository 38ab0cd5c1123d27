/* How runs.c and seek.c get at a thread's pieces, its groups of chunks, and each chunk. */
#pragma once

#include "lib/trace/runs_state.h"

static inline size_t luge_thread_piece_count(const struct luge_tracefile_thread *thread)
{
	return LUGE_MAX(thread->pieces.count, 1);
}

/* The sequence number after the last slot that one file has of a thread. */
static inline uint64_t luge_piece_end_sequence(const struct luge_tracefile_thread *piece)
{
	return LUGE_MAX(piece->next_sequence, piece->tail.sequence + piece->tail.count);
}

/* Sets `trace`, `thread` and `fd` for a piece of the thread that was started. */
void luge_runs_use_piece(struct luge_runs *runs, size_t piece);
void luge_runs_use_file(struct luge_runs *runs, const struct luge_tracefile *trace);

/* The chunks of one of `thread`'s groups, in order. They last until another group is listed. */
const struct luge_listed_chunk *luge_runs_list(struct luge_runs *runs,
					       const struct luge_chunk_group *group, size_t *count);

/*
 * Reads one of `thread`'s chunks, and gives its record and the rest of its payload. Returns false
 * if it is damaged, which it notes, or if memory runs out.
 */
bool luge_runs_fetch(struct luge_runs *runs, const struct luge_listed_chunk *listed,
		     struct luge_events_record *record, struct luge_input *rest);
/* Notes one of `thread`'s chunks as damaged. */
void luge_runs_lose(struct luge_runs *runs, const struct luge_listed_chunk *listed);
