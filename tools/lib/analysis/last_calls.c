#include "lib/analysis/last_calls.h"

#include <stdlib.h>

#include "lib/reader/extent.h"
#include "lib/reader/totals.h"

enum {
	FIRST_SLOTS_PER_CALL = 4,
	GROWTH_FACTOR = 8,
};

/* Counts each thread's calls from its start's position on. */
struct counter {
	struct luge_analysis analysis;
	const struct luge_last_calls *last;
	uint64_t *counts;
	size_t current;
};

static struct counter *counter_of(const struct luge_analysis *analysis)
{
	return LUGE_CONTAINER_OF(analysis, struct counter, analysis);
}

/* A call can be entered twice, but is left once. Only the first run has calls that are early. */
static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct counter *counter = counter_of(analysis);

	for (const struct luge_item *item = batch.items; item < batch.items + batch.count; item++) {
		if (luge_item_turns_to_thread(item))
			counter->current = luge_last_calls_index(counter->last, item->thread);
		else if (item->kind == LUGE_ITEM_LEAVE)
			counter->counts[counter->current]++;
		else if (item->kind == LUGE_ITEM_ENTER)
			counter->counts[counter->current] -=
				item->position < counter->last->starts[counter->current].position;
	}
	return 0;
}

static int init(struct luge_analysis *analysis, const struct luge_analysis *whole)
{
	struct counter *fork = counter_of(analysis);

	fork->last = counter_of(whole)->last;
	fork->counts = calloc(fork->last->stretches.count + 1, sizeof(*fork->counts));
	return fork->counts ? 0 : -ENOMEM;
}

static int merge(struct luge_analysis *whole, struct luge_analysis *fork, const uint32_t *functions)
{
	(void)functions;
	for (size_t i = 0; i < counter_of(whole)->last->stretches.count; i++)
		counter_of(whole)->counts[i] += counter_of(fork)->counts[i];
	return 0;
}

static void release(struct luge_analysis *fork)
{
	free(counter_of(fork)->counts);
}

struct search {
	struct luge_last_calls *last;
	struct luge_reading *reading;
	struct luge_seeker seeker;
	struct counter counter;
	uint64_t wanted_count;
	luge_stretches unfinished;
};

/* Makes the stretch begin this many slots before its end, and lists it to be counted. */
static int look_back(struct search *search, size_t index, uint64_t slots)
{
	struct luge_stretch stretch = search->last->stretches.items[index];
	struct luge_extent extent = luge_seeker_extent(&search->seeker, &stretch);
	uint64_t landing = 0;

	/* After a gap, a checkpoint has calls that a read from the start meets only at their ends.
	 */
	if (extent.end - extent.first > slots && !stretch.thread->lost_events) {
		stretch.first_slot = extent.end - slots;
		landing = luge_seeker_landing(&search->seeker, &stretch);
	}
	/* The calls of a checkpoint have its position, and so has the first call after it. */
	search->last->starts[index].position = landing > extent.first ? landing + 1 : 0;
	stretch.first_slot = landing > extent.first ? landing : 0;
	search->counter.counts[index] = 0;
	return LUGE_APPEND(&search->unfinished, stretch);
}

/* One call more than is wanted must be found, since the remarks after that one are shown too. */
static bool has_too_few(const struct search *search, size_t index)
{
	return search->last->starts[index].position &&
	       search->counter.counts[index] <= search->wanted_count;
}

/* Counts the calls in the last `slots` of every thread, or of those that have too few so far. */
static int count_in_last(struct search *search, uint64_t slots, bool in_every_thread)
{
	int error = 0;

	search->unfinished.count = 0;
	for (size_t i = 0; i < search->last->stretches.count && !error; i++) {
		if (in_every_thread || has_too_few(search, i))
			error = look_back(search, i, slots);
	}
	if (error || !search->unfinished.count)
		return error;
	return luge_read(search->reading, &(struct luge_query){.has_enters = true},
			 &search->unfinished, &search->counter.analysis);
}

static int count_calls(struct search *search)
{
	uint64_t slots = luge_scale(search->wanted_count, FIRST_SLOTS_PER_CALL, 1);
	int error = count_in_last(search, slots, true);

	while (!error && search->unfinished.count) {
		/* A checkpoint need not have all the coroutines, so those need the start. */
		if (search->reading->findings.has_coroutines)
			return count_in_last(search, UINT64_MAX, true);
		slots = luge_scale(slots, GROWTH_FACTOR, 1);
		error = count_in_last(search, slots, false);
	}
	return error;
}

/* Whether the index can stand in for all that comes before the last calls. */
static bool can_date(struct search *search, const struct luge_stretch *stretch)
{
	struct luge_thread_totals totals;
	struct luge_runs *runs = luge_seeker_start(&search->seeker, stretch);

	return runs && !luge_selection_has_window(search->reading->selection) &&
	       luge_runs_seek_dated(runs, stretch->skim_slot) &&
	       luge_runs_totals(runs, stretch->thread, &totals);
}

/*
 * The calls that are open before the last ones need their whole durations. A dated checkpoint has
 * those. Without one, or if damage spoils its totals, the thread is skimmed from its start.
 */
static int choose_beginnings(struct search *search)
{
	const struct luge_findings *findings = &search->reading->findings;
	struct luge_last_calls *last = search->last;
	int error = 0;

	search->unfinished.count = 0;
	for (size_t i = 0; i < last->stretches.count && !error; i++) {
		struct luge_stretch *stretch = &last->stretches.items[i];
		uint64_t count = search->counter.counts[i];

		last->starts[i].calls_to_skip = count - LUGE_MIN(count, search->wanted_count);
		if (!last->starts[i].position)
			continue;
		stretch->skim_slot = last->starts[i].position - 1;
		stretch->is_dated = can_date(search, stretch);
		stretch->first_slot = stretch->is_dated ? stretch->skim_slot : 0;
		if (stretch->is_dated)
			error = LUGE_APPEND(&search->unfinished, *stretch);
	}
	if (error || !search->unfinished.count)
		return error;
	error = luge_read_findings(search->reading, &search->unfinished);
	if (!findings->lacks_dates && !findings->has_coroutines && !findings->damage.count)
		return error;
	for (size_t i = 0; i < last->stretches.count; i++) {
		last->stretches.items[i].is_dated = false;
		last->stretches.items[i].first_slot = 0;
	}
	return error;
}

static int list_threads(struct luge_last_calls *last, const struct luge_reading *reading)
{
	*last = (struct luge_last_calls){.indexes.allocator = &luge_libc_allocator};
	if (luge_stretches_of(reading->recording, reading->selection, &last->stretches) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < last->stretches.count; i++) {
		uint32_t *index =
			luge_map_insert(&last->indexes, (uintptr_t)last->stretches.items[i].thread);

		if (!index)
			return -ENOMEM;
		*index = (uint32_t)i;
	}
	last->starts = calloc(last->stretches.count + 1, sizeof(*last->starts));
	return last->starts ? 0 : -ENOMEM;
}

int luge_last_calls_find(struct luge_last_calls *last, struct luge_reading *reading, uint64_t count)
{
	static const struct luge_analysis_ops ops = {add, sizeof(struct counter), init, merge,
						     release};
	struct search search = {
		.last = last,
		.reading = reading,
		.seeker = {.recording = reading->recording, .selection = reading->selection},
		.counter = {.analysis = {&ops}, .last = last},
		.wanted_count = count,
	};
	int error = list_threads(last, reading);

	if (!error)
		error = init(&search.counter.analysis, &search.counter.analysis);
	if (!error)
		error = count_calls(&search);
	if (!error)
		error = choose_beginnings(&search);
	release(&search.counter.analysis);
	free(search.unfinished.items);
	return luge_seeker_close(&search.seeker) < 0 ? -ENOMEM : error;
}

void luge_last_calls_release(struct luge_last_calls *last)
{
	free(last->stretches.items);
	free(last->starts);
	luge_map_release(&last->indexes);
}
