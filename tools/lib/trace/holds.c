#include "lib/trace/holds.h"

#include <stdlib.h>

/* The state of a function, as the switches are gone through. */
struct hold {
	uint8_t reason; /* an enum luge_hold_reason, or 0 while it is patched */
	uint64_t since_ns;
};

static unsigned reason_of(uint32_t switch_reason)
{
	if (switch_reason == LUGE_CHANGE_UNPATCHED)
		return LUGE_HOLD_UNPATCHED;
	return switch_reason == LUGE_CHANGE_MUTED ? LUGE_HOLD_MUTED : 0;
}

static uint64_t ns_of(const struct luge_trace *trace, uint64_t counter_ticks)
{
	uint64_t ticks = luge_timebase_after(&trace->timebase, counter_ticks, 0);

	return luge_trace_ns(trace, ticks, ticks);
}

static struct hold take_summary(const struct luge_trace *trace,
				struct luge_trace_function *function,
				const struct luge_disabled_summary *summary)
{
	for (uint32_t reason = LUGE_CHANGE_UNPATCHED; reason <= LUGE_CHANGE_MUTED; reason++)
		function->holds |= summary->reasons >> reason & 1 ? reason_of(reason) : 0;
	function->has_unknown_holds = summary->reason || summary->period_count;
	function->times_held = (uint32_t)LUGE_MIN(summary->period_count, UINT32_MAX);
	function->first_held_ns = ns_of(trace, summary->first_ticks);
	function->held_ns = luge_trace_span_ns(trace, summary->total_ticks);
	return (struct hold){(uint8_t)reason_of(summary->reason),
			     ns_of(trace, summary->changed_ticks)};
}

static void end_hold(struct luge_trace_function *function, const struct hold *hold, uint64_t ns)
{
	if (!hold->reason)
		return;
	function->holds |= hold->reason;
	function->held_ns += ns - LUGE_MIN(ns, hold->since_ns);
	if (!function->times_held++)
		function->first_held_ns = hold->since_ns;
}

static void follow_names(const struct luge_loader *loader, struct luge_trace_names *names)
{
	const struct luge_trace *trace = loader->trace;
	uint64_t first = names->record.first_function, count = names->record.function_count;
	struct hold *holds = luge_new((size_t)count, sizeof(*holds));

	for (size_t i = 0; i < loader->hold_ranges.count; i++) {
		const struct luge_hold_range *range = &loader->hold_ranges.items[i];
		uint64_t end = LUGE_MIN(first + count, range->end);

		for (uint64_t id = LUGE_MAX(first, range->first); id < end; id++)
			holds[id - first] =
				take_summary(trace, &names->functions[id - first], &range->hold);
	}
	for (size_t i = loader->summary_hold_count; i < trace->holds.count; i++) {
		const struct luge_patch_change *change = &trace->holds.items[i];
		uint64_t end = LUGE_MIN(first + count,
					(uint64_t)change->first_function + change->function_count);
		uint64_t ns = luge_trace_ns(trace, change->ticks, change->ticks);
		/* A child's trace also has its parent's switches from before the fork. */
		bool is_in_run = trace->is_summed || change->ticks > trace->process.start.ticks;

		for (uint64_t id = LUGE_MAX(first, change->first_function); id < end; id++) {
			if (is_in_run)
				end_hold(&names->functions[id - first], &holds[id - first], ns);
			holds[id - first] = (struct hold){(uint8_t)reason_of(change->reason), ns};
		}
	}
	for (size_t n = 0; n < count; n++)
		end_hold(&names->functions[n], &holds[n], trace->duration_ns);
	free(holds);
}

void luge_loader_sum_holds(struct luge_loader *loader)
{
	struct luge_trace *trace = loader->trace;

	if (!trace->holds.count && !loader->hold_ranges.count)
		return;
	for (size_t i = 0; i < trace->names.count; i++) {
		struct luge_trace_names *names = &trace->names.items[i];

		follow_names(loader, names);
		for (uint32_t n = 0; n < names->record.function_count; n++) {
			if (names->functions[n].holds)
				*LUGE_PUSH(&trace->held_functions) =
					names->record.first_function + n;
		}
	}
}
