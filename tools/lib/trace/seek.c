/* Finds a thread's checkpoints by time or by slot, reading only the lists that it must. */
#include "lib/trace/groups.h"
#include "lib/trace/runs.h"

/* A seek looks among the chunks that begin at or before a slot, and are earlier than a time. */
struct bound {
	uint64_t sequence;
	uint64_t ns;
};

/* A chunk's anchor was read after its slots were filled, and so after its checkpoint's time. */
static bool is_within(const struct luge_runs *runs, const struct luge_listed_chunk *chunk,
		      struct bound bound)
{
	return chunk->sequence <= bound.sequence &&
	       (bound.ns == LUGE_NEVER ||
		luge_tracefile_anchor_ns(runs->home, chunk->anchor) < bound.ns);
}

static size_t count_groups_within(const struct luge_runs *runs, struct bound bound)
{
	size_t low = 0, high = runs->thread->groups.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (is_within(runs, &runs->thread->groups.items[middle].first, bound))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The last checkpoint of the current piece that is within the bound, or NULL. */
static const struct luge_listed_chunk *find_in_piece(struct luge_runs *runs, struct bound bound,
						     struct luge_runs_place *place)
{
	for (place->group = count_groups_within(runs, bound); place->group--;) {
		const struct luge_chunk_group *group = &runs->thread->groups.items[place->group];
		const struct luge_listed_chunk *listed;

		if (!group->has_checkpoint)
			continue;
		listed = luge_runs_list(runs, group, &place->chunk);
		while (place->chunk--) {
			if (listed[place->chunk].checkpoint_count &&
			    is_within(runs, &listed[place->chunk], bound))
				return &listed[place->chunk];
		}
	}
	return NULL;
}

/* A slot is read from the first piece that has it, so only that piece's checkpoint will do. */
static void seek(struct luge_runs *runs, struct bound bound)
{
	struct luge_runs_place found = luge_runs_tell(runs), place = found;
	uint64_t reached = runs->sequence;

	for (place.piece = 0; place.piece < luge_thread_piece_count(place.whole); place.piece++) {
		const struct luge_listed_chunk *chunk;

		luge_runs_use_piece(runs, place.piece);
		chunk = find_in_piece(runs, bound, &place);
		if (chunk && chunk->sequence >= reached) {
			place.sequence = chunk->sequence;
			found = place;
		}
		reached = LUGE_MAX(reached, luge_piece_end_sequence(runs->thread));
	}
	luge_runs_return(runs, &found);
}

void luge_runs_seek(struct luge_runs *runs, uint64_t ns)
{
	seek(runs, (struct bound){UINT64_MAX, ns});
}

void luge_runs_seek_slot(struct luge_runs *runs, uint64_t sequence)
{
	seek(runs, (struct bound){sequence, LUGE_NEVER});
}

bool luge_runs_seek_dated(struct luge_runs *runs, uint64_t sequence)
{
	(void)sequence;
	runs->ages.count = 0;
	return false;
}

bool luge_runs_totals(struct luge_runs *runs, const struct luge_tracefile_thread *thread,
		      struct luge_thread_totals *totals)
{
	luge_runs_start(runs, thread);
	*totals = (struct luge_thread_totals){0};
	return false;
}
