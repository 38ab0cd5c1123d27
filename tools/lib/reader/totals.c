#include "lib/reader/totals.h"

#include <stdlib.h>

#include "lib/reader/extent.h"

static int add_nothing(struct luge_analysis *analysis, struct luge_batch batch)
{
	(void)analysis;
	(void)batch;
	return 0;
}

static int merge_nothing(struct luge_analysis *whole, struct luge_analysis *fork,
			 const uint32_t *functions)
{
	(void)whole;
	(void)fork;
	(void)functions;
	return 0;
}

const struct luge_analysis_ops luge_no_analysis = {
	.add = add_nothing, .fork_bytes = sizeof(struct luge_analysis), .merge = merge_nothing};

int luge_read_findings(struct luge_reading *reading, const luge_stretches *stretches)
{
	return luge_read(reading, &(struct luge_query){.scope = LUGE_SCOPE_NONE}, stretches,
			 &(struct luge_analysis){&luge_no_analysis});
}

/* Returns 1 if the index had the thread's totals, 0 if not, or -ENOMEM. */
static int look_up(struct luge_seeker *seeker, const struct luge_stretch *stretch,
		   struct luge_findings *findings)
{
	struct luge_thread_findings found = {
		.trace = stretch->trace, .thread = stretch->thread, .is_selected = true};
	struct luge_thread_totals totals;

	if (!stretch->thread || !stretch->trace->has_index || stretch->trace->has_call_filter ||
	    !luge_selection_has_all_calls(seeker->selection) ||
	    !luge_seeker_start(seeker, stretch) ||
	    !luge_runs_totals(&seeker->runs, stretch->thread, &totals))
		return 0;
	found.paused_ns = luge_tracefile_span_ns(stretch->trace, totals.paused_ticks);
	findings->totals.threads++;
	findings->totals.calls += totals.calls;
	findings->totals.indexed_paused_ns += found.paused_ns;
	return LUGE_APPEND(&findings->threads, found) < 0 ? -ENOMEM : 1;
}

int luge_read_totals(struct luge_reading *reading)
{
	struct luge_seeker seeker = {.recording = reading->recording,
				     .selection = reading->selection};
	struct luge_findings indexed = {0};
	luge_stretches stretches = {0};
	int status = luge_stretches_of(reading->recording, reading->selection, &stretches);
	size_t unknown_count = 0;

	for (size_t i = 0; i < stretches.count && status >= 0; i++) {
		status = look_up(&seeker, &stretches.items[i], &indexed);
		if (!status)
			stretches.items[unknown_count++] = stretches.items[i];
	}
	stretches.count = unknown_count;
	if (luge_seeker_close(&seeker) < 0)
		status = -ENOMEM;
	if (status >= 0)
		status = luge_read_findings(reading, &stretches);
	if (status >= 0)
		status = luge_findings_add(&reading->findings, &indexed);
	/* So the result is the same whichever threads the index knew. */
	reading->findings.totals.paused_ns = reading->findings.totals.indexed_paused_ns;
	luge_findings_release(&indexed);
	free(stretches.items);
	return status;
}
