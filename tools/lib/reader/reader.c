#include "lib/reader/reader.h"

#include <stdlib.h>

#include "lib/reader/extent.h"
#include "lib/reader/feed.h"
#include "lib/reader/patch_changes.h"
#include "lib/reader/plain.h"
#include "lib/reader/reader_state.h"
#include "lib/reader/splice.h"
#include "lib/reader/thread.h"
#include "lib/reader/waits.h"

int luge_reader_open(struct luge_catalog *catalog, struct luge_reader **opened)
{
	struct luge_reader *reader = calloc(1, sizeof(*reader));

	*opened = NULL;
	if (!reader)
		return -ENOMEM;
	reader->infos.catalog = catalog;
	reader->infos.scope = catalog->query.scope;
	if (luge_walker_init(&reader->walker, &reader->output, &reader->infos) < 0) {
		luge_reader_close(reader);
		return -ENOMEM;
	}
	*opened = reader;
	return 0;
}

void luge_reader_close(struct luge_reader *reader)
{
	if (!reader)
		return;
	luge_crew_free(reader->crew);
	luge_sums_close(&reader->sums);
	luge_walker_release(&reader->walker);
	if (reader->infos.trace)
		luge_runs_close(&reader->runs);
	luge_function_infos_release(&reader->infos);
	luge_output_release(&reader->output);
	free(reader);
}

void luge_reader_seek(struct luge_reader *reader, const struct luge_stretch *stretches,
		      size_t count)
{
	reader->stretch = stretches;
	reader->end = count ? stretches + count : stretches;
	reader->halt = (struct luge_halt){.stretch = reader->end};
}

const struct luge_findings *luge_reader_findings(const struct luge_reader *reader)
{
	return &reader->output.findings;
}

static void collect_damage(struct luge_reader *reader)
{
	luge_damages *met = &reader->runs.damage;

	for (size_t i = 0; i < met->count; i++)
		luge_output_check(&reader->output, luge_damages_add(&reader->output.findings.damage,
								    &met->items[i]));
	met->count = 0;
	luge_output_check(&reader->output, reader->runs.error);
}

static int turn_to(struct luge_reader *reader, const struct luge_tracefile *trace)
{
	if (reader->infos.trace)
		luge_runs_close(&reader->runs);
	if (!reader->is_part)
		luge_catalog_forget_before(reader->infos.catalog, trace);
	luge_function_infos_turn_to(&reader->infos, trace);
	luge_walker_turn_to(&reader->walker, trace);
	return luge_runs_open(&reader->runs, trace);
}

static void begin_thread(struct luge_reader *reader)
{
	const struct luge_stretch *stretch = reader->stretch;
	struct walker *walker = &reader->walker;
	struct luge_runs *runs = &reader->runs;
	uint64_t first_sequence;

	reader->output.findings.totals.threads++;
	luge_walker_give_thread(walker, LUGE_ITEM_THREAD_BEGIN, stretch->thread);
	luge_walker_set_window(walker, stretch->from_ns);
	walker->stops_at_coroutines = stretch->trace->threads.count > 1;
	luge_walker_begin_thread(walker, runs, stretch->thread);
	first_sequence = runs->sequence;
	luge_stretch_seek(reader->infos.catalog->recording, stretch, runs);
	if (runs->sequence == first_sequence)
		return;
	walker->thread_findings.unread_slots = runs->sequence;
	walker->ages = runs->ages.items;
	walker->age_count = stretch->is_dated ? runs->ages.count : 0;
}

static void begin_stretch(struct luge_reader *reader)
{
	const struct luge_stretch *stretch = reader->stretch;

	if (stretch->trace != reader->infos.trace &&
	    !luge_output_check(&reader->output, turn_to(reader, stretch->trace)))
		return;
	if (!reader->walker.plain)
		reader->walker.plain = luge_plain_create();
	reader->stage = stretch->thread ? LUGE_READER_ALONE : LUGE_READER_SUMS;
	if (stretch->thread)
		begin_thread(reader);
	else
		luge_output_check(&reader->output, luge_sums_open(&reader->sums, &reader->walker));
}

static void end_thread(struct luge_reader *reader)
{
	const struct luge_stretch *stretch = reader->stretch++;
	struct walker *walker = &reader->walker;
	bool is_at_end = reader->runs.sequence < stretch->end_slot;
	struct luge_thread_totals totals;

	if (stretch->is_dated && luge_runs_totals(&reader->runs, stretch->thread, &totals))
		walker->paused_ticks = totals.paused_ticks;
	luge_walker_end_thread(walker, is_at_end);
	give(walker, (struct luge_item){.kind = LUGE_ITEM_THREAD_END});
	reader->stage = LUGE_READER_BETWEEN;
}

/* The crew takes over all the trace's stretches. */
static void interleave(struct luge_reader *reader)
{
	const struct luge_stretch *later = ++reader->stretch;

	while (reader->stretch < reader->end && reader->stretch->trace == reader->infos.trace)
		reader->stretch++;
	reader->walker.stops_at_coroutines = false;
	free(reader->walker.plain);
	reader->walker.plain = NULL;
	reader->output.findings.has_coroutines = true;
	reader->stage = LUGE_READER_INTERLEAVED;
	luge_output_check(&reader->output,
			  luge_crew_create(&reader->walker, &reader->runs, &reader->run, later,
					   (size_t)(reader->stretch - later), &reader->crew));
}

static void meet_coroutine(struct luge_reader *reader)
{
	struct walker *walker = &reader->walker;

	if (reader->is_part) {
		luge_output_check(&reader->output, -EAGAIN);
	} else if (walker->thread_findings.unread_slots &&
		   walker->running.now_ns < walker->selection.from_ns) {
		/* A checkpoint's coroutines may be out of date, and no item has been given yet. */
		luge_walker_end_calls(walker, LUGE_END_CUT);
		luge_walker_begin_thread(walker, &reader->runs, walker->thread);
	} else {
		interleave(reader);
	}
	reader->run.count = 0;
}

static void feed_slots(struct luge_reader *reader)
{
	struct walker *walker = &reader->walker;
	struct luge_run *run = &reader->run;
	int status = luge_walker_feed_run(walker, run);
	const struct luge_slot *next =
		status == -EAGAIN || status == -ENOBUFS ? walker->stop : run->slots + run->count;

	run->count -= (size_t)(next - run->slots);
	run->slots = next;
	if (status == -EAGAIN) {
		meet_coroutine(reader);
	} else if (status == -E2BIG && !luge_stack_is_full(walker->calls->current)) {
		luge_output_check(&reader->output, -ENOMEM);
	} else if (status == -E2BIG) {
		walker->thread_findings.is_too_deep = true;
		luge_walker_cross_gap(walker, false);
	}
}

static bool is_at_halt(const struct luge_reader *reader)
{
	uint64_t sequence = reader->runs.sequence;

	return reader->stretch == reader->halt.stretch && sequence >= reader->halt.slot &&
	       (luge_walker_is_settled(&reader->walker) ||
		sequence - reader->halt.slot >= LUGE_HALT_SLACK_SLOTS);
}

/* Returns false if it halts. */
static bool read_alone(struct luge_reader *reader)
{
	struct walker *walker = &reader->walker;

	if (reader->run.count) {
		feed_slots(reader);
		return true;
	}
	if (is_at_halt(reader))
		return false;
	if (!luge_walker_is_past_window(walker) &&
	    reader->runs.sequence < reader->stretch->end_slot &&
	    luge_walker_read_run(walker, &reader->runs, &reader->run)) {
		if (reader->run.follows_gap)
			luge_walker_cross_gap(walker, reader->run.gap_is_overwritten);
		return true;
	}
	reader->run.count = 0;
	if (!reader->stays_in_thread)
		end_thread(reader);
	return !reader->stays_in_thread;
}

/* Returns false if it halts. */
static bool step(struct luge_reader *reader)
{
	switch (reader->stage) {
	case LUGE_READER_BETWEEN:
		if (reader->stretch > reader->halt.stretch ||
		    (reader->stretch == reader->halt.stretch && !reader->halt.slot))
			return false;
		begin_stretch(reader);
		return true;
	case LUGE_READER_SUMS:
		if (luge_sums_step(&reader->sums))
			return true;
		luge_sums_close(&reader->sums);
		reader->stretch++;
		break;
	case LUGE_READER_ALONE:
		return read_alone(reader);
	case LUGE_READER_INTERLEAVED:
		if (luge_crew_step(reader->crew))
			return true;
		luge_crew_free(reader->crew);
		reader->crew = NULL;
		break;
	}
	reader->stage = LUGE_READER_BETWEEN;
	return true;
}

int luge_reader_batch(struct luge_reader *reader, struct luge_batch *batch)
{
	enum luge_time time = reader->infos.catalog->limits.time;
	int error = luge_output_batch(&reader->output, batch);

	if (time != LUGE_TIME_WALL && batch->count)
		luge_items_retime(reader->output.items, batch->count, time);
	return error;
}

int luge_reader_next(struct luge_reader *reader, struct luge_batch *batch)
{
	bool has_stepped;
	int error;

	luge_output_clear(&reader->output);
	has_stepped = !reader->output.error && step(reader);
	collect_damage(reader);
	error = luge_reader_batch(reader, batch);
	return error ? error : has_stepped;
}
