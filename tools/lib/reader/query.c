#include "lib/reader/query.h"

#include <stdlib.h>

#include "lib/trace/damage.h"

static int add_trace(const struct luge_tracefile *trace, const struct luge_selection *selection,
		     luge_stretches *stretches)
{
	struct luge_stretch stretch = {
		.trace = trace, .end_slot = UINT64_MAX, .from_ns = selection->from_ns};
	int error = 0;

	if (luge_tracefile_level(trace) != LUGE_DATA_CALLS && !trace->is_superseded)
		error = LUGE_APPEND(stretches, stretch);
	for (size_t i = 0; i < trace->threads.count && !error; i++) {
		stretch.thread = &trace->threads.items[i];
		if (!stretch.thread->is_superseded &&
		    luge_selection_has_thread(selection, stretch.thread))
			error = LUGE_APPEND(stretches, stretch);
	}
	return error;
}

int luge_stretches_of(const struct luge_recording *recording,
		      const struct luge_selection *selection, luge_stretches *stretches)
{
	int error = 0;

	for (size_t i = 0; i < recording->traces.count && !error; i++) {
		if (luge_selection_has_process(selection, &recording->traces.items[i]))
			error = add_trace(&recording->traces.items[i], selection, stretches);
	}
	return error;
}

int luge_findings_add(struct luge_findings *findings, const struct luge_findings *more)
{
	int error = 0;

	findings->totals.threads += more->totals.threads;
	findings->totals.calls += more->totals.calls;
	findings->totals.paused_ns += more->totals.paused_ns;
	findings->totals.indexed_paused_ns += more->totals.indexed_paused_ns;
	findings->totals.unmeasured_ns += more->totals.unmeasured_ns;
	findings->totals.unplaced_calls += more->totals.unplaced_calls;
	findings->has_coroutines |= more->has_coroutines;
	findings->lacks_dates |= more->lacks_dates;
	for (size_t i = 0; i < more->damage.count && !error; i++)
		error = luge_damages_add(&findings->damage, &more->damage.items[i]);
	for (size_t i = 0; i < more->threads.count && !error; i++)
		error = LUGE_APPEND(&findings->threads, more->threads.items[i]);
	return error;
}

void luge_findings_release(struct luge_findings *findings)
{
	free(findings->damage.items);
	free(findings->threads.items);
	*findings = (struct luge_findings){0};
}
