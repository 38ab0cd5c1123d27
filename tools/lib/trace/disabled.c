#include "lib/trace/disabled.h"

#include <stdlib.h>

/* A function's current state, while the patch changes are applied in order. */
struct period {
	uint8_t reason; /* an enum luge_disabled_reason, or 0 while it is patched */
	uint64_t since_ns;
};

static unsigned reason_of(uint32_t change_reason)
{
	if (change_reason == LUGE_CHANGE_UNPATCHED)
		return LUGE_DISABLED_UNPATCHED;
	return change_reason == LUGE_CHANGE_MUTED ? LUGE_DISABLED_MUTED : 0;
}

static uint64_t ns_of(const struct luge_tracefile *trace, uint64_t counter_ticks)
{
	uint64_t ticks = luge_timebase_after(&trace->timebase, counter_ticks, 0);

	return luge_tracefile_ns(trace, ticks, ticks);
}

static struct period take_summary(const struct luge_tracefile *trace,
				  struct luge_tracefile_function *function,
				  const struct luge_disabled_summary *summary)
{
	for (uint32_t reason = LUGE_CHANGE_UNPATCHED; reason <= LUGE_CHANGE_MUTED; reason++)
		function->disabled_by |= summary->reasons >> reason & 1 ? reason_of(reason) : 0;
	function->has_unknown_periods = summary->reason || summary->period_count;
	function->times_disabled = (uint32_t)LUGE_MIN(summary->period_count, UINT32_MAX);
	function->first_disabled_ns = ns_of(trace, summary->first_ticks);
	function->disabled_ns = luge_tracefile_span_ns(trace, summary->total_ticks);
	return (struct period){(uint8_t)reason_of(summary->reason),
			       ns_of(trace, summary->changed_ticks)};
}

static void end_period(struct luge_tracefile_function *function, const struct period *period,
		       uint64_t ns)
{
	if (!period->reason)
		return;
	function->disabled_by |= period->reason;
	function->disabled_ns += ns - LUGE_MIN(ns, period->since_ns);
	if (!function->times_disabled++)
		function->first_disabled_ns = period->since_ns;
}

static void sum_periods(const struct luge_loader *loader, struct luge_tracefile_names *names)
{
	struct luge_tracefile *trace = loader->trace;
	uint64_t first = names->record.first_function, count = names->record.function_count;
	struct period *periods = luge_tracefile_calloc(trace, (size_t)count, sizeof(*periods));

	if (!periods)
		return;
	for (size_t i = 0; i < loader->disabled_ranges.count; i++) {
		const struct luge_disabled_range *range = &loader->disabled_ranges.items[i];
		uint64_t end = LUGE_MIN(first + count, range->end);

		for (uint64_t id = LUGE_MAX(first, range->first); id < end; id++)
			periods[id - first] =
				take_summary(trace, &names->functions[id - first], &range->state);
	}
	for (size_t i = loader->summary_change_count; i < trace->function_changes.count; i++) {
		const struct luge_patch_change *change = &trace->function_changes.items[i];
		uint64_t end = LUGE_MIN(first + count,
					(uint64_t)change->first_function + change->function_count);
		uint64_t ns = luge_tracefile_ns(trace, change->ticks, change->ticks);
		/* A child's trace also has its parent's patch changes from before the fork. */
		bool is_in_run = trace->is_summed || change->ticks > trace->process.start.ticks;

		for (uint64_t id = LUGE_MAX(first, change->first_function); id < end; id++) {
			if (is_in_run)
				end_period(&names->functions[id - first], &periods[id - first], ns);
			periods[id - first] =
				(struct period){(uint8_t)reason_of(change->reason), ns};
		}
	}
	for (size_t n = 0; n < count; n++)
		end_period(&names->functions[n], &periods[n], trace->duration_ns);
	free(periods);
}

void luge_loader_sum_disabled(struct luge_loader *loader)
{
	struct luge_tracefile *trace = loader->trace;

	if (!trace->function_changes.count && !loader->disabled_ranges.count)
		return;
	for (size_t i = 0; i < trace->names.count; i++) {
		struct luge_tracefile_names *names = &trace->names.items[i];

		sum_periods(loader, names);
		for (uint32_t n = 0; n < names->record.function_count; n++) {
			if (names->functions[n].disabled_by)
				LUGE_TRACEFILE_APPEND(trace, &trace->disabled_functions,
						      names->record.first_function + n);
		}
	}
}
