#include "command/diff/view.h"

#include <math.h>

#include "command/data_warnings.h"
#include "command/diff/table.h"
#include "command/sampling.h"
#include "command/time_kind.h"
#include "lib/util/human.h"

static const struct luge_table_column drift_columns[] = {
	{"witnesses", NULL, LUGE_CELL_NUMBER},
	{"shared_percent", NULL, LUGE_CELL_PERCENT},
	{"credited_percent", NULL, LUGE_CELL_PERCENT},
	{"old_preempted_percent", NULL, LUGE_CELL_PERCENT},
	{"new_preempted_percent", NULL, LUGE_CELL_PERCENT},
};

static void add_side(struct luge_document *document, const char *key,
		     const struct luge_comparison *comparison, enum luge_side s)
{
	const struct luge_compared_side *side = &comparison->sides[s];

	luge_document_object(document, key);
	luge_document_text(document, "path", side->path);
	luge_document_number(document, "calls", side->totals.calls);
	luge_document_number(document, "lost_events", luge_recording_lost_events(&side->recording));
	luge_totals_add_fields(&side->totals, comparison->has_times, document);
	luge_data_warnings_add_fields(&side->recording, comparison->selection, document);
	luge_document_number(document, "runs", comparison->figures[s].runs.count);
	luge_document_end(document);
}

static void add_drift_field(struct luge_document *document,
			    const struct luge_comparison *comparison)
{
	const struct luge_drift *drift = &comparison->diff.drift;
	struct luge_table row = LUGE_TABLE_OF(drift_columns);

	if (!comparison->diff.knows_spread || !comparison->has_times) {
		luge_document_text(document, "drift", NULL);
		return;
	}
	luge_table_number(&row, drift->witnesses);
	luge_table_percent(&row, 100 * (drift->shared - 1));
	luge_table_percent(&row, 100 * (drift->credited - 1));
	luge_table_percent(&row, 100 * drift->preemption[LUGE_OLD]);
	luge_table_percent(&row, 100 * drift->preemption[LUGE_NEW]);
	luge_document_object(document, "drift");
	luge_document_fields(document, row);
	luge_document_end(document);
}

static void explain_runs(struct luge_document *document, const struct luge_comparison *comparison)
{
	const struct luge_drift *drift = &comparison->diff.drift;
	size_t old_runs = comparison->figures[LUGE_OLD].runs.count;
	size_t new_runs = comparison->figures[LUGE_NEW].runs.count;

	luge_document_line(document, "The figures are means of %zu run%s, now %zu.", old_runs,
			   luge_plural(old_runs), new_runs);
	if (old_runs == 1 || new_runs == 1)
		luge_document_append(document,
				     " The single run is taken to be as noisy as the others.");
	luge_document_line(
		document,
		"Net is the change in the median run's %s, and Spread is the runs' standard deviation.",
		luge_metric_phrase(comparison->rule.metric));
	luge_document_line(document, "Only a change that stands clear of the spread has a cause.");
	if (comparison->rule.metric == LUGE_METRIC_CALLS)
		return;
	luge_document_line(
		document,
		"Net, Spread and the times for each call leave out preemption and drift.");
	if (drift->credited != 1)
		luge_document_line(
			document, "The machine is taken to be %.1f%% %s, judging by %zu functions.",
			100 * fabs(drift->credited - 1), drift->credited > 1 ? "slower" : "faster",
			drift->witnesses);
	if (drift->preemption[LUGE_OLD] > 0 || drift->preemption[LUGE_NEW] > 0)
		luge_document_line(
			document, "Preemption added %.0f%% to the running time, now %.0f%%.",
			100 * drift->preemption[LUGE_OLD], 100 * drift->preemption[LUGE_NEW]);
}

static void add_legend(struct luge_document *document, const struct luge_comparison *comparison)
{
	const struct luge_totals *old = &comparison->sides[LUGE_OLD].totals;
	const struct luge_totals *new = &comparison->sides[LUGE_NEW].totals;
	enum luge_time time = comparison->selection->time;

	luge_document_paragraph(
		document, "%s call%s, now %s. The largest %schanges in %s come first.",
		luge_human_count(old->calls).text, luge_plural(old->calls),
		luge_human_count(new->calls).text, comparison->diff.knows_spread ? "clear " : "",
		luge_metric_phrase(comparison->rule.metric));
	if (comparison->diff.knows_spread)
		explain_runs(document, comparison);
	else
		luge_document_line(
			document,
			"With one run a side, luge cannot know the noise; record both with --repeat 5.");
	if (comparison->has_times)
		luge_document_line(document, "The times leave out the agent's pauses: %s, now %s.",
				   luge_human_duration(old->paused_ns).text,
				   luge_human_duration(new->paused_ns).text);
	if (time != LUGE_TIME_WALL)
		luge_document_line(document, "%s", luge_time_legend(time));
	if (comparison->has_times && comparison->sampling.period_ns)
		luge_document_line(document, LUGE_ROUGH_LEGEND
				   " Alone, it is a change that chance could make.");
}

/* On standard error if the document is NULL. */
static void state_data_warnings(const struct luge_comparison *comparison,
				struct luge_document *document)
{
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++)
		luge_data_warnings_state(&comparison->sides[s].recording, comparison->selection,
					 comparison->sides[s].path, document);
}

void luge_comparison_view(const struct luge_comparison *comparison, struct luge_document *document)
{
	luge_sampling_add_field(&comparison->sampling, document);
	luge_time_add_field(comparison->selection->time, document);
	add_side(document, "old", comparison, LUGE_OLD);
	add_side(document, "new", comparison, LUGE_NEW);
	luge_document_table(document, "functions", luge_comparison_table(comparison), LUGE_IN_ALL);
	luge_document_flag(document, "noise_known", comparison->diff.knows_spread);
	add_drift_field(document, comparison);
	luge_document_texts(document, "obstacles", (const char *const *)comparison->obstacles.items,
			    comparison->obstacles.count);
	luge_document_gap(document);
	add_legend(document, comparison);
	state_data_warnings(comparison, document);
}

void luge_comparison_say_limits(const struct luge_comparison *comparison, enum luge_format format)
{
	state_data_warnings(comparison, NULL);
	if (format == LUGE_FORMAT_CSV)
		luge_time_say(comparison->selection->time);
}
