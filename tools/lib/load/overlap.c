#include "lib/load/overlap.h"

#include <stdlib.h>

#include "lib/trace/groups.h"

static int by_first_slot(const void *left, const void *right)
{
	const struct luge_thread_piece *a = left, *b = right;

	if (a->thread->first_sequence != b->thread->first_sequence)
		return a->thread->first_sequence < b->thread->first_sequence ? -1 : 1;
	return (a->trace > b->trace) - (a->trace < b->trace);
}

static int add_piece(struct luge_thread_piece latest, struct luge_thread_piece earlier)
{
	if (!latest.thread->pieces.count && LUGE_APPEND(&latest.thread->pieces, latest) < 0)
		return -ENOMEM;
	earlier.thread->is_superseded = true;
	return LUGE_APPEND(&latest.thread->pieces, earlier);
}

/*
 * Pieces with a call filter cannot be joined, since one file can end inside a call that another has
 * dropped. Each begins at the thread's start, so the longest has all that the others have.
 */
static void keep_longest_piece(struct luge_tracefile_thread *thread)
{
	struct luge_thread_piece *pieces = thread->pieces.items;

	for (size_t i = 1; i < thread->pieces.count; i++) {
		if (luge_piece_end_sequence(pieces[i].thread) >
		    luge_piece_end_sequence(pieces[0].thread))
			pieces[0] = pieces[i];
	}
	thread->pieces.count = LUGE_MIN(thread->pieces.count, 1);
}

static int join_process(struct luge_tracefile *traces, size_t count)
{
	struct luge_map numbers = {.allocator = &luge_libc_allocator}; /* by serial, from 1 */
	LUGE_ARRAY(struct luge_thread_piece) latest = {0};
	bool has_dropped_slots = false;
	int error = 0;

	for (size_t i = count; i--;) {
		traces[i].is_superseded = i + 1 < count;
		has_dropped_slots |=
			traces[i].has_call_filter && traces[i].process.mode != LUGE_MODE_RING;
		for (size_t t = 0; t < traces[i].threads.count && !error; t++) {
			struct luge_thread_piece piece = {&traces[i], &traces[i].threads.items[t]};
			uint32_t *number = luge_map_insert(&numbers, piece.thread->serial);

			if (!number) {
				error = -ENOMEM;
			} else if (*number && latest.items) {
				error = add_piece(latest.items[*number - 1], piece);
			} else {
				error = LUGE_APPEND(&latest, piece);
				*number = (uint32_t)latest.count;
			}
		}
	}
	for (size_t i = 0; i < latest.count; i++) {
		struct luge_tracefile_thread *thread = latest.items[i].thread;

		if (has_dropped_slots)
			keep_longest_piece(thread);
		else if (thread->pieces.count)
			qsort(thread->pieces.items, thread->pieces.count,
			      sizeof(*thread->pieces.items), by_first_slot);
	}
	free(latest.items);
	luge_map_release(&numbers);
	return error;
}

int luge_join_overlaps(struct luge_recording *recording)
{
	struct luge_tracefile *traces = recording->traces.items;

	for (size_t first = 0, end = 1; first < recording->traces.count; first = end++) {
		while (end < recording->traces.count &&
		       luge_tracefiles_overlap(&traces[first], &traces[end]))
			end++;
		if (end - first > 1 && join_process(traces + first, end - first) < 0)
			return -ENOMEM;
	}
	return 0;
}
