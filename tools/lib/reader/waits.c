#include "lib/reader/waits.h"

#include "lib/reader/frames.h"

static uint64_t overlap_ns(const struct walker *walker, uint64_t start_ns, uint64_t end_ns)
{
	return in_window(walker, end_ns) - in_window(walker, start_ns);
}

static void add_on(struct walker *walker, const struct luge_stack *stack, struct luge_wait wait)
{
	struct stack_state *state = luge_walker_stack(walker, stack);

	if (state && state->depth)
		luge_wait_add(&state->frames[state->depth].self_wait, wait);
}

/* While a thread runs on another stack, time passes for the calls on its own too. */
void luge_walker_add_wait(struct walker *walker, struct luge_wait wait)
{
	uint64_t end_ns = walker->running.now_ns;
	uint64_t woken_ns = end_ns - LUGE_MIN(end_ns, wait.runnable_ns);
	uint64_t start_ns = woken_ns - LUGE_MIN(woken_ns, wait.blocked_ns);
	const struct luge_calls *calls = walker->calls;

	wait = (struct luge_wait){.runnable_ns = overlap_ns(walker, woken_ns, end_ns),
				  .blocked_ns = overlap_ns(walker, start_ns, woken_ns)};
	if (!luge_wait_ns(wait) || walker->is_off)
		return;
	add_on(walker, &calls->stacks.own, wait);
	if (walker->shared_stack)
		add_on(walker->shared, walker->shared_stack, wait);
	else if (calls->current != &calls->stacks.own)
		add_on(walker, calls->current, wait);
	if (!walker->has_details)
		return;
	luge_walker_announce(walker, &walker->own);
	give(walker, (struct luge_item){.kind = LUGE_ITEM_WAIT,
					.at_ns = in_window(walker, start_ns),
					.wait = wait});
}

void luge_walker_wait_until_end(struct walker *walker, uint64_t end_ns)
{
	const struct luge_stack *stack = walker->shared_stack;
	uint64_t last_ns = walker->running.now_ns;

	advance_to_ns(walker, end_ns);
	if (!walker->trace->has_waits || walker->thread_has_ended)
		return;
	if (stack ? luge_is_blocking_libcall(stack->frames[stack->depth].function)
		  : luge_calls_are_blocked(walker->calls))
		luge_walker_add_wait(
			walker, (struct luge_wait){.blocked_ns = walker->running.now_ns - last_ns});
	else if (walker->own.depth && !walker->is_silent)
		walker->thread_findings.unmeasured_ns =
			overlap_ns(walker, last_ns, walker->running.now_ns);
	walker->output->findings.totals.unmeasured_ns += walker->thread_findings.unmeasured_ns;
}

void luge_items_retime(struct luge_item *items, size_t count, enum luge_time time)
{
	struct luge_wait wait = {0};

	for (struct luge_item *item = items; item < items + count; item++) {
		if (item->kind == LUGE_ITEM_WAITED)
			wait = item->waited.total;
		if (item->kind != LUGE_ITEM_LEAVE)
			continue;
		item->leave.duration_ns = luge_time_part(item->leave.duration_ns, wait, time);
		item->leave.tracer_ps = time == LUGE_TIME_CPU ? item->leave.tracer_ps : 0;
		wait = (struct luge_wait){0};
	}
}

/* A profile has single calls' durations only in wall time. */
void luge_call_sum_retime(struct luge_call_sum *sum, enum luge_time time)
{
	sum->total_ns = luge_time_part(sum->total_ns, sum->waited.total, time);
	sum->tracer_ps = time == LUGE_TIME_CPU ? sum->tracer_ps : 0;
	sum->has_extremes = sum->has_durations = false;
}
