#include "lib/trace/clock.h"

#include <stdlib.h>

#include "format/anchors.h"
#include "lib/trace/runs.h"
#include "lib/util/human.h"
#include "lib/util/sorted.h"

enum {
	JUMP_WARNINGS_MAX = 3,
	/* A jump that would need more bins than this to cover its window is not searched for. */
	BINS_MAX = 4096,
};

/* The error of the clock's rate makes a jump seem a little longer than the gap that it left. */
#define GAP_PART 0.99
#define NOTABLE_RATE_CHANGE 0.01

/* The first and the last reading in a part of a jump's window. Both are 0 if there is none. */
struct bin {
	uint64_t first;
	uint64_t last;
};

/* No thread records while the machine stands still, so a jump is where all of them have a gap. */
struct jump_search {
	struct luge_clock_jump *jump;
	uint64_t from_ticks;
	uint64_t bin_ticks; /* half the jump, so that no bin can hide it */
	size_t bin_count;
	struct bin *bins;
};

typedef LUGE_ARRAY(struct jump_search) searches;

static void add_reading(searches *all, uint64_t ticks)
{
	size_t count = LUGE_COUNT_UP_TO(all, from_ticks, ticks);
	struct jump_search *search = count ? &all->items[count - 1] : NULL;
	struct bin *bin;

	if (!search || ticks > search->jump->after.ticks)
		return;
	bin = &search->bins[(ticks - search->from_ticks) / search->bin_ticks];
	bin->first = bin->last ? LUGE_MIN(bin->first, ticks) : ticks;
	bin->last = LUGE_MAX(bin->last, ticks);
}

static int begin_search(searches *all, struct luge_clock_jump *jump)
{
	uint64_t window = jump->after.ticks - jump->before.ticks;
	struct jump_search search = {.jump = jump, .from_ticks = jump->before.ticks};

	if (jump->excess_ticks < 2 || jump->excess_ticks > (double)window ||
	    (double)window / jump->excess_ticks > BINS_MAX / 2.0 ||
	    window >= LUGE_TRACEFILE_MAX_NS ||
	    (all->count && all->items[all->count - 1].jump->after.ticks > search.from_ticks))
		return 0;
	search.bin_ticks = (uint64_t)(jump->excess_ticks / 2);
	search.bin_count = (size_t)(window / search.bin_ticks) + 1;
	search.bins = calloc(search.bin_count, sizeof(*search.bins));
	if (!search.bins || LUGE_APPEND(all, search) < 0) {
		free(search.bins);
		return -ENOMEM;
	}
	search.bins[0] = (struct bin){jump->before.ticks, jump->before.ticks};
	search.bins[search.bin_count - 1] = (struct bin){jump->after.ticks, jump->after.ticks};
	return 0;
}

/* With two gaps that could hold the jump, taking it out of either might invent a time. */
static void end_search(const struct jump_search *search)
{
	struct luge_clock_jump *jump = search->jump;
	uint64_t last = search->bins[0].last;
	size_t gaps = 0;

	for (const struct bin *bin = search->bins + 1; bin < search->bins + search->bin_count;
	     bin++) {
		if (!bin->last)
			continue;
		if ((double)(bin->first - last) >= jump->excess_ticks * GAP_PART) {
			jump->at_ticks = last + (bin->first - last) / 2;
			gaps++;
		}
		last = bin->last;
	}
	if (gaps == 1)
		jump->kind = LUGE_JUMP_AHEAD_LEFT_OUT;
	free(search->bins);
}

static void search_slots(struct luge_tracefile *trace, searches *all)
{
	struct luge_runs runs;
	struct luge_run run;

	luge_runs_open(&runs, trace);
	for (size_t t = 0; t < trace->threads.count; t++) {
		for (luge_runs_start(&runs, &trace->threads.items[t]);
		     luge_runs_next(&runs, &run) > 0;) {
			for (size_t i = 0; i < run.count; i++) {
				if (luge_slot_kind(&run.slots[i]) < LUGE_SLOT_FIRST_UNTIMED)
					add_reading(all, luge_run_ticks(&run, i));
			}
		}
	}
	luge_runs_close_into(&runs, trace);
}

/*
 * A profile has no slots to search, so its jumps are placed by the rule that the agent's profiler
 * used.
 */
static void place_jumps(struct luge_tracefile *trace)
{
	searches all = {0};

	for (size_t i = 0; i < trace->timebase.jumps.count; i++) {
		struct luge_clock_jump *jump = &trace->timebase.jumps.items[i];

		if (jump->kind != LUGE_JUMP_AHEAD)
			continue;
		if (luge_tracefile_level(trace) == LUGE_DATA_CALLS) {
			luge_tracefile_got_memory(trace, !begin_search(&all, jump));
		} else if (trace->major > 1 &&
			   luge_clock_jump_covers_middle(jump->excess_ticks, jump->before,
							 jump->after)) {
			jump->kind = LUGE_JUMP_AHEAD_LEFT_OUT;
			jump->at_ticks =
				jump->before.ticks + (jump->after.ticks - jump->before.ticks) / 2;
		}
	}
	if (all.count)
		search_slots(trace, &all);
	for (size_t i = 0; i < all.count; i++)
		end_search(&all.items[i]);
	free(all.items);
}

static void warn_of_jump(struct luge_tracefile *trace, const struct luge_clock_jump *jump)
{
	static const char *const outcomes[] = {
		[LUGE_JUMP_AHEAD] =
			"the cycle counter ran ahead, as in a suspend, and the calls that were running then include that time",
		[LUGE_JUMP_AHEAD_LEFT_OUT] =
			"the cycle counter ran ahead, as in a suspend, and no call includes that time",
		[LUGE_JUMP_BEHIND] =
			"the cycle counter stood still, as in a paused virtual machine, and no call includes that time",
		[LUGE_JUMP_RESET] =
			"the cycle counter went back, as after a suspend or a restore, and times go on from the monotonic clock",
		[LUGE_JUMP_CLOCK_BACK] =
			"the monotonic clock went back, as after a restore, and times go on from the cycle counter",
	};
	double size_ns = LUGE_MIN(__builtin_fabs(jump->excess_ns), (double)LUGE_TRACEFILE_MAX_NS);

	luge_tracefile_warn(
		trace, "the clock jumped by %s, between %s and %s into the run: %s",
		luge_human_duration((uint64_t)size_ns).text,
		luge_human_duration(luge_tracefile_ns(trace, jump->from_ticks, jump->from_ticks))
			.text,
		luge_human_duration(luge_tracefile_ns(trace, jump->to_ticks, jump->to_ticks)).text,
		outcomes[jump->kind]);
}

static void warn_of_jumps(struct luge_tracefile *trace)
{
	size_t count = trace->timebase.jumps.count;
	bool has_changed_rate = false;

	for (size_t i = 0; i < count; i++) {
		const struct luge_clock_jump *jump = &trace->timebase.jumps.items[i];

		if (i < JUMP_WARNINGS_MAX)
			warn_of_jump(trace, jump);
		has_changed_rate |= __builtin_fabs(jump->rate_change - 1) > NOTABLE_RATE_CHANGE;
	}
	if (count > JUMP_WARNINGS_MAX)
		luge_tracefile_warn(
			trace, "the clock jumped %s more time%s; LUGE_CLOCK=monotonic does not",
			luge_human_count(count - JUMP_WARNINGS_MAX).text,
			luge_plural(count - JUMP_WARNINGS_MAX));
	if (has_changed_rate && luge_tracefile_level(trace) == LUGE_DATA_PATHS)
		luge_tracefile_warn(
			trace,
			"the cycle counter changed its rate, and a profile's times are by the mean; record with LUGE_CLOCK=monotonic");
}

/* Stands in for the start when the process chunk is lost: the first slot of any thread. */
static struct luge_anchor earliest_moment(struct luge_tracefile *trace,
					  struct luge_anchor first_anchor)
{
	uint64_t ticks = first_anchor.ticks;
	struct luge_runs runs;
	double earlier_ns;

	luge_runs_open(&runs, trace);
	for (size_t i = 0; i < trace->threads.count; i++) {
		uint64_t thread_ticks = luge_runs_first_ticks(&runs, &trace->threads.items[i]);

		ticks = LUGE_MIN(ticks, thread_ticks);
	}
	luge_runs_close_into(&runs, trace);
	earlier_ns = (double)(first_anchor.ticks - ticks) * trace->ns_per_tick;
	return (struct luge_anchor){ticks, earlier_ns < (double)first_anchor.ns
						   ? first_anchor.ns - (uint64_t)earlier_ns
						   : 0};
}

void luge_loader_calibrate(struct luge_loader *loader)
{
	struct luge_tracefile *trace = loader->trace;
	struct luge_timebase *timebase = &trace->timebase;
	struct luge_anchor *start = &trace->process.start;

	if (luge_tracefile_is_cut(trace)) {
		trace->ns_per_tick = timebase->ns_per_tick = trace->cut.ns_per_tick;
		return;
	}
	luge_tracefile_got_memory(trace, !luge_timebase_find_jumps(timebase, &loader->anchors));
	place_jumps(trace);
	luge_tracefile_got_memory(trace, !luge_timebase_finish(timebase, &loader->anchors));
	trace->ns_per_tick = timebase->ns_per_tick;
	if (trace->facts)
		start->ticks = luge_timebase_anchor(timebase, *start);
	else if (loader->anchors.count)
		*start = earliest_moment(trace, loader->anchors.items[0]);
	/* A later reading of CLOCK_MONOTONIC, less this, is then a time of the trace. */
	start->ns -= (uint64_t)timebase->lead_ns;
	warn_of_jumps(trace);
}

uint64_t luge_loader_last_ns(const struct luge_loader *loader)
{
	const struct luge_tracefile *trace = loader->trace;
	uint64_t last_ticks = loader->last_change_ticks;

	for (size_t i = 0; i < loader->last_slots.count; i++) {
		struct luge_last_slot last = loader->last_slots.items[i];

		luge_timebase_convert(&trace->timebase, last.anchor, &last.slot, 1);
		last_ticks = LUGE_MAX(
			last_ticks,
			luge_slot_whole_ticks(&last.slot,
					      luge_timebase_anchor(&trace->timebase, last.anchor)));
	}
	return last_ticks ? luge_tracefile_ns(trace, last_ticks, last_ticks) : 0;
}
