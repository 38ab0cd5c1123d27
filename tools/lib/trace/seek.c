/* Finds a thread's checkpoints by time or by slot, reading only the lists that it must. */
#include "calls/track.h"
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

/* The even ticks in so many of the counter's that end at `end`. */
static uint64_t even_span(const struct luge_timebase *timebase, uint64_t end, uint64_t ticks)
{
	return luge_timebase_after(timebase, end, 0) -
	       luge_timebase_after(timebase, end - LUGE_MIN(ticks, end), 0);
}

/* Reads the dates of the chunk that a seek has found, and its ages. Returns whether it has them. */
static bool read_dates(struct luge_runs *runs, struct luge_dates *dates)
{
	const struct luge_timebase *timebase = &runs->home->timebase;
	size_t count;
	const struct luge_listed_chunk *listed =
		luge_runs_list(runs, &runs->thread->groups.items[runs->place.group], &count);
	struct luge_events_record record;
	struct luge_input input;
	uint64_t ticks;

	if (runs->place.chunk >= count ||
	    !luge_runs_fetch(runs, &listed[runs->place.chunk], &record, &input))
		return false;
	luge_skip_columns(&input);
	if (!luge_dates_read(&input, dates))
		return false;
	if (LUGE_TRY_RESERVE(&runs->ages, dates->frame_count) < 0) {
		runs->error = -ENOMEM;
		return false;
	}
	ticks = record.anchor.ticks + (uint64_t)luge_ticks_since(dates->ticks, record.anchor.ticks);
	for (size_t i = 0; i < dates->frame_count; i++) {
		struct luge_frame_age age = luge_dates_read_age(&input);

		age.ticks = even_span(timebase, ticks, age.ticks);
		runs->ages.items[i] = age;
	}
	dates->paused_ticks = even_span(timebase, ticks, dates->paused_ticks);
	runs->ages.count = input.failed ? 0 : dates->frame_count;
	return !input.failed;
}

/* Dates are in the counter's own ticks, and a span of those says nothing across a jump. */
static bool can_have_dates(const struct luge_tracefile *trace)
{
	return trace->major > 1 && !trace->timebase.jumps.count;
}

static bool seek_dates(struct luge_runs *runs, uint64_t sequence, struct luge_dates *dates)
{
	const struct luge_runs_place start = luge_runs_tell(runs);

	runs->ages.count = 0;
	while (can_have_dates(runs->home) && !runs->error) {
		luge_runs_seek_slot(runs, sequence);
		if (runs->sequence == start.sequence)
			break;
		if (read_dates(runs, dates))
			return true;
		sequence = runs->sequence - 1;
		luge_runs_return(runs, &start);
	}
	*dates = (struct luge_dates){0};
	return false;
}

bool luge_runs_seek_dated(struct luge_runs *runs, uint64_t sequence)
{
	struct luge_dates dates;

	return seek_dates(runs, sequence, &dates);
}

/* Adds the rest of the thread to the totals. Returns false at a gap, or when out of memory. */
static bool add_rest(struct luge_runs *runs, struct luge_thread_totals *totals)
{
	struct luge_calls calls;
	struct luge_run run;
	int error = luge_calls_init(&calls, &luge_libc_allocator, NULL);
	int result = 0;

	while (!error && (result = luge_runs_next(runs, &run)) > 0 && !run.follows_gap) {
		for (size_t i = 0; i < run.count; i++)
			totals->calls += luge_slot_kind(&run.slots[i]) == LUGE_SLOT_ENTRY &&
					 !luge_tracefile_libcall(runs->trace,
								 luge_slot_function(&run.slots[i]));
		error = luge_calls_track(&calls, run.slots, run.count);
	}
	totals->paused_ticks += calls.paused_ticks;
	if (error && !luge_stack_is_full(calls.current))
		runs->error = error;
	luge_calls_release(&calls);
	return !error && !result;
}

bool luge_runs_totals(struct luge_runs *runs, const struct luge_tracefile_thread *thread,
		      struct luge_thread_totals *totals)
{
	size_t damage_count = runs->damage.count;
	struct luge_dates dates;

	luge_runs_start(runs, thread);
	*totals = (struct luge_thread_totals){0};
	if (!can_have_dates(runs->home) || runs->sequence || thread->lost_events)
		return false;
	seek_dates(runs, UINT64_MAX, &dates);
	*totals = (struct luge_thread_totals){dates.entry_count, dates.paused_ticks};
	return add_rest(runs, totals) && runs->damage.count == damage_count;
}
