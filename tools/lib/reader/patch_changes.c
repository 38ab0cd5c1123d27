#include "lib/reader/patch_changes.h"

#include "lib/reader/feed.h"
#include "lib/util/sorted.h"

enum {
	/*
	 * The latest changes are never skipped, since a thread may have been inside an entry sled
	 * as it was unpatched.
	 */
	RECENT_CHANGES = 64,
	/* With more stacks than this, looking for a call to cut costs more than it saves. */
	SEARCHED_STACKS_MAX = 256,
};

static uint64_t ns_of(const struct walker *walker, uint64_t ticks)
{
	const struct luge_tracefile *trace = walker->trace;

	return walker->trace_start_ns +
	       (ticks == LUGE_NEVER ? trace->duration_ns : luge_tracefile_ns(trace, ticks, ticks));
}

static uint64_t next_change_ticks(const struct walker *walker)
{
	const struct luge_off_period *period;

	if (walker->period >= walker->trace->off_periods.count)
		return LUGE_NEVER;
	period = &walker->trace->off_periods.items[walker->period];
	return walker->is_off ? period->on_ticks : period->off_ticks;
}

static void switch_off(struct walker *walker)
{
	const struct luge_off_period *period = &walker->trace->off_periods.items[walker->period];
	uint64_t start_ns, end_ns;

	advance_to_ns(walker, ns_of(walker, period->off_ticks));
	luge_walker_end_calls(walker, LUGE_END_CUT);
	walker->is_off = true;
	start_ns = now_in_window(walker);
	end_ns = in_window(walker, ns_of(walker, period->on_ticks));
	if (start_ns < end_ns)
		give(walker, (struct luge_item){.kind = LUGE_ITEM_SWITCHED_OFF,
						.at_ns = start_ns,
						.end_ns = end_ns});
}

/* A call that began while recording was off is cut at its thread's last slot. */
static void switch_on(struct walker *walker)
{
	uint64_t on_ns = ns_of(walker, next_change_ticks(walker));

	luge_walker_end_calls(walker, LUGE_END_CUT);
	advance_to_ns(walker, on_ns);
	walker->is_off = false;
	walker->period++;
}

static uint64_t next_function_change_ticks(const struct walker *walker)
{
	return walker->function_change < walker->trace->function_changes.count
		       ? walker->trace->function_changes.items[walker->function_change].ticks
		       : LUGE_NEVER;
}

static bool may_be_cut(const struct luge_tracefile *trace, const struct luge_stack *stack)
{
	for (size_t depth = 1; depth <= stack->depth; depth++) {
		const struct luge_tracefile_function *function =
			luge_tracefile_function(trace, stack->frames[depth].function);

		if (!stack->frames[depth].is_cut && (!function || function->disabled_by))
			return true;
	}
	return false;
}

static bool has_call_to_cut(const struct walker *walker)
{
	const struct luge_stacks *stacks = &walker->calls->stacks;

	if (stacks->count > SEARCHED_STACKS_MAX)
		return true;
	for (const struct luge_stack *stack = TAILQ_FIRST(&stacks->active); stack;
	     stack = TAILQ_NEXT(stack, link)) {
		if (may_be_cut(walker->trace, stack))
			return true;
	}
	return may_be_cut(walker->trace, &stacks->own);
}

/*
 * Skips the old changes that can cut none of the thread's open calls, so that a new or sleeping
 * thread is cheap to read.
 */
static void pass_function_changes(struct walker *walker, uint64_t ticks)
{
	size_t end;

	if (next_function_change_ticks(walker) > ticks)
		return;
	end = LUGE_COUNT_UP_TO(&walker->trace->function_changes, ticks, ticks);
	for (size_t passed = 0; walker->function_change < end; passed++) {
		const struct luge_patch_change *change;

		if (end - walker->function_change > RECENT_CHANGES &&
		    passed % RECENT_CHANGES == 0 && !has_call_to_cut(walker))
			walker->function_change = end - RECENT_CHANGES;
		change = &walker->trace->function_changes.items[walker->function_change++];
		set_anchor(walker, change->ticks);
		luge_calls_pass_change(walker->calls, change, change->ticks);
	}
}

void luge_walker_pass_changes(struct walker *walker, uint64_t ticks)
{
	while (next_change_ticks(walker) <= LUGE_MIN(ticks, LUGE_NEVER - 1)) {
		pass_function_changes(walker, next_change_ticks(walker));
		if (walker->is_off)
			switch_on(walker);
		else
			switch_off(walker);
	}
	pass_function_changes(walker, ticks);
}

/*
 * Searches for the thread's first off period, so that a short-lived thread need not step through
 * all earlier ones.
 */
static void find_period(struct walker *walker, uint64_t ticks)
{
	if (walker->period == SIZE_MAX)
		walker->period = LUGE_COUNT_UP_TO(&walker->trace->off_periods, on_ticks, ticks);
}

void luge_walker_reach(struct walker *walker, uint64_t ticks)
{
	find_period(walker, ticks);
	luge_walker_pass_changes(walker, ticks);
}

static int feed_part(struct walker *walker, const struct luge_run *run, size_t first, size_t end)
{
	set_anchor(walker, run->anchor_ticks);
	return luge_walker_feed(walker, run->slots + first, end - first,
				walker->plain && !luge_walker_has_changes(walker));
}

int luge_walker_feed_run(struct walker *walker, const struct luge_run *run)
{
	bool has_changes = luge_walker_has_changes(walker);
	size_t unfed = 0;

	for (size_t i = 0; i < run->count && has_changes; i++) {
		uint64_t ticks, next_ticks;
		int error;

		if (luge_slot_kind(&run->slots[i]) >= LUGE_SLOT_FIRST_UNTIMED)
			continue;
		ticks = luge_run_ticks(run, i);
		find_period(walker, ticks);
		next_ticks =
			LUGE_MIN(next_change_ticks(walker), next_function_change_ticks(walker));
		if (next_ticks == LUGE_NEVER)
			break;
		/* Cutting a call in the middle of a pause would leave half of that in its callers.
		 */
		if (luge_slot_kind(&run->slots[i]) == LUGE_SLOT_PAUSE_END)
			next_ticks = next_change_ticks(walker);
		if (ticks < next_ticks)
			continue;
		error = feed_part(walker, run, unfed, i);
		if (error)
			return error;
		unfed = i;
		luge_walker_pass_changes(walker, ticks);
	}
	return feed_part(walker, run, unfed, run->count);
}
