/* The slowest calls, for people to read. */
#include <stdlib.h>

#include "command/data_warnings.h"
#include "command/replay_hint.h"
#include "command/slowest/result.h"
#include "command/trigger.h"
#include "lib/recording/recording.h"
#include "lib/util/human.h"

enum {
	CALLERS_SHOWN = 6,
	LABEL_COLUMNS = 8,
};

void luge_slowest_result_append_name(const struct luge_slowest_result *result,
				     struct luge_document *document, uint32_t function,
				     size_t shares)
{
	luge_document_append_name(
		document, luge_function_label(luge_slowest_result_function(result, function)),
		LABEL_COLUMNS, shares);
}

void luge_slowest_add_label(struct luge_document *document, const char *label)
{
	luge_document_paragraph(document, "%-*s", LABEL_COLUMNS, label);
}

static void add_heading(struct luge_document *document, const struct luge_slowest_result *result,
			const struct luge_slow_call *slow)
{
	const struct luge_typical *typical = slow->typical;
	uint64_t uncertainty_ns = luge_slowest_result_uncertainty_ns(result, slow);

	luge_document_heading(document, LUGE_STYLE_BOLD, "#%-*zu", LABEL_COLUMNS - 1,
			      (size_t)(slow - result->slowest.calls.items) + 1);
	luge_slowest_result_append_name(result, document, slow->call.function, 1);
	if (luge_slowest_result_function(result, slow->call.function)->is_partial)
		luge_document_append(document, LUGE_PARTIAL_TAG);
	luge_slowest_add_label(document, "Took");
	if (slow->call.end == LUGE_END_TAIL_OUT)
		luge_document_append(document, "at least ");
	luge_document_append_styled(document, LUGE_STYLE_YELLOW,
				    luge_human_duration(slow->call.duration_ns).text);
	if (uncertainty_ns)
		luge_document_append(document, " (give or take %s)",
				     luge_human_duration(uncertainty_ns).text);
	if (!typical->calls && luge_slow_call_is_partly_covered(slow))
		luge_document_append(document, "; there is no typical call to compare it with");
	else if (!typical->calls)
		luge_document_append(document,
				     "; it is the only call, so all its time counts as excess");
	else if (!luge_slowest_result_resolves(result, slow, typical->duration_ns))
		luge_document_append(document, "; a typical call is too short to resolve");
	else if (!luge_slowest_result_resolves(result, slow, luge_slow_call_excess_ns(slow)))
		luge_document_append(document, ", within a few samples of a typical call (%s)",
				     luge_human_duration(typical->duration_ns).text);
	else if (!luge_slow_call_excess_ns(slow))
		luge_document_append(document, ", no more than a typical call (%s)",
				     luge_human_duration(typical->duration_ns).text);
	else
		luge_document_append(document, ", which is %s more than a typical call (%s)",
				     luge_human_duration(luge_slow_call_excess_ns(slow)).text,
				     luge_human_duration(typical->duration_ns).text);
}

static void add_split(struct luge_document *document, const struct luge_slow_call *slow)
{
	struct luge_wait wait = luge_stalls_wait(&slow->breakdown->stalls);

	if (!slow->trace->has_waits)
		return;
	luge_slowest_add_label(document, "Time");
	luge_document_append(document, "%s running%s, %s runnable, %s blocked",
			     luge_human_duration(luge_breakdown_running_ns(slow->breakdown)).text,
			     luge_slow_call_can_be_parked(slow) ? " or parked" : "",
			     luge_human_duration(wait.runnable_ns).text,
			     luge_human_duration(wait.blocked_ns).text);
}

static void add_sequel(struct luge_document *document, const struct luge_slow_call *slow)
{
	if (!slow->sequel_ns)
		return;
	luge_slowest_add_label(document, "Then");
	luge_document_append(document, "it jumped to untraced code, and ");
	luge_document_append_styled(document, LUGE_STYLE_YELLOW,
				    luge_human_duration(slow->sequel_ns).text);
	luge_document_append(document, " passed until its caller's next event");
}

static void add_gap_doubt(struct luge_document *document, const struct luge_slowest_result *result,
			  const struct luge_slow_call *slow)
{
	enum luge_gap_doubt doubt =
		luge_call_gap_doubt(&slow->call, &result->session.recording, slow->trace);

	if (doubt == LUGE_CLEAR_OF_GAPS)
		return;
	luge_slowest_add_label(document, "Doubt");
	luge_document_append_styled(
		document, LUGE_STYLE_RED,
		doubt == LUGE_AT_A_GAP
			? "it starts or ends in a gap of the starved sampler, so it may have the time of other calls"
			: "a late sample or a gap of the sampler can be this long, so it may be a short call");
}

/* Frees the text. */
static void add_if_any(struct luge_document *document, const char *label, char *text)
{
	if (*text) {
		luge_slowest_add_label(document, label);
		luge_document_append(document, "%s", text);
	}
	free(text);
}

static void add_values(struct luge_document *document, const struct luge_values *values)
{
	add_if_any(document, "With", luge_values_arguments_text(values));
	add_if_any(document, "Result", luge_values_result_text(values));
	for (size_t i = 0; i < values->callers.count; i++)
		add_if_any(document, i ? "" : "From", luge_xstrdup(values->callers.items[i]));
}

static void add_trigger(struct luge_document *document, const struct luge_slow_call *slow)
{
	const struct luge_tracefile *snapshot = slow->trigger->snapshot;

	luge_slowest_add_label(document, "Trigger");
	luge_document_append(document, "%s, in %s", snapshot->snapshot.trigger, snapshot->path);
	luge_slowest_add_label(document, "Covers");
	luge_trigger_append_coverage(snapshot, luge_slow_call_covered_ns(slow), document);
	if (luge_slow_call_is_partly_covered(slow)) {
		luge_slowest_add_label(document, "");
		luge_document_append(
			document,
			"The times, reasons and causes are those of the part that is covered.");
	}
}

static void add_when(struct luge_document *document, const struct luge_slowest_result *result,
		     const struct luge_slow_call *slow)
{
	uint64_t unix_ns = result->session.recording.start_unix_ns + luge_slow_call_start_ns(slow);
	char *start = luge_exact_time(luge_slow_call_start_ns(slow));

	luge_slowest_add_label(document, "When");
	luge_document_append(document, "%s into the recording, at %s.%06u UTC", start,
			     luge_human_date(unix_ns).text,
			     (unsigned)(unix_ns % LUGE_NS_PER_SECOND / 1000));
	free(start);
}

static void add_where(struct luge_document *document, struct luge_slowest_result *result,
		      const struct luge_slow_call *slow)
{
	struct luge_source source =
		luge_function_source(&result->session.recording, slow->call.function);
	size_t shown = LUGE_MIN(slow->breakdown->callers.count, CALLERS_SHOWN);

	luge_slowest_add_label(document, "Where");
	luge_document_append(document, "thread %u \"%s\" of process %u (%s) on %s",
			     slow->call.thread->tid, slow->call.thread->name,
			     slow->trace->process.pid, luge_base_name(slow->trace->executable),
			     slow->trace->host);
	if (shown)
		luge_slowest_add_label(document, "Under");
	if (shown < slow->breakdown->callers.count)
		luge_document_append(document, "(%zu more) > ",
				     slow->breakdown->callers.count - shown);
	for (size_t left = shown; left; left--) {
		luge_slowest_result_append_name(
			result, document,
			slow->breakdown->callers.items[slow->breakdown->callers.count - left],
			LUGE_MIN(shown, 2));
		if (left > 1)
			luge_document_append(document, " > ");
	}
	if (source.file) {
		luge_slowest_add_label(document, "Source");
		luge_document_append(document, "%s:%u", source.file, source.line);
	}
}

static void add_counts(struct luge_document *document, const struct luge_slowest_result *result)
{
	const struct luge_slowest *slowest = &result->slowest;

	if (slowest->calls.count)
		luge_document_paragraph(document, "The slowest %zu of %s whole call%s of ",
					slowest->calls.count,
					luge_human_count(slowest->ranking.whole_calls).text,
					luge_plural(slowest->ranking.whole_calls));
	else if (result->unresolved_count)
		luge_document_paragraph(document, "There is no ranking of the %s whole call%s of ",
					luge_human_count(slowest->ranking.whole_calls).text,
					luge_plural(slowest->ranking.whole_calls));
	else
		luge_document_paragraph(document, "There is no whole call of ");
	luge_document_append(document, "%s.", result->target.pattern);
	if (slowest->ranking.nested_calls)
		luge_document_line(document, "They include %s nested call%s.",
				   luge_human_count(slowest->ranking.nested_calls).text,
				   luge_plural(slowest->ranking.nested_calls));
	if (slowest->ranking.partial_calls)
		luge_document_line(document,
				   "Left out: %s open or cut call%s, seen for up to %s; "
				   "luge replay shows where.",
				   luge_human_count(slowest->ranking.partial_calls).text,
				   luge_plural(slowest->ranking.partial_calls),
				   luge_human_duration(slowest->ranking.longest_partial_ns).text);
}

static void add_lower_bounds(struct luge_document *document,
			     const struct luge_slowest_result *result)
{
	const struct luge_ranking *ranking = &result->slowest.ranking;
	const struct luge_sequel *sequel = &ranking->longest_sequel;

	if (!ranking->lower_bound_calls)
		return;
	luge_document_line(
		document,
		"%s of the calls jumped to untraced code, which makes a duration a lower bound.",
		luge_human_count(ranking->lower_bound_calls).text);
	if (sequel->ns) {
		char *start = luge_exact_time(sequel->at_ns);

		luge_document_line(document,
				   "The longest time that followed such a jump is %s, "
				   "on thread %u at %s.",
				   luge_human_duration(sequel->ns).text, sequel->thread->tid,
				   start);
		free(start);
	}
	luge_document_line(document,
			   "For whole durations, build with -fno-optimize-sibling-calls.");
}

static void add_call(void *context, size_t index, struct luge_document *document)
{
	struct luge_slowest_result *result = context;
	const struct luge_slow_call *slow = &result->slowest.calls.items[index];
	struct luge_values values = luge_slowest_result_values(result, slow);
	struct luge_table causes = luge_slowest_result_list_causes(result, slow);

	luge_document_gap(document);
	add_heading(document, result, slow);
	add_gap_doubt(document, result, slow);
	add_sequel(document, slow);
	add_split(document, slow);
	luge_slowest_result_add_reason_lines(result, slow, document);
	add_values(document, &values);
	luge_values_release(&values);
	luge_slowest_result_add_note_lines(result, slow, document);
	if (slow->trigger)
		add_trigger(document, slow);
	add_when(document, result, slow);
	add_where(document, result, slow);
	if (causes.cells.count) {
		luge_document_gap(document);
		luge_document_table(document, NULL, causes, LUGE_IN_TEXT);
	} else if (slow->trace->sample_period_ns) {
		luge_slowest_add_label(document, "Causes");
		luge_document_append(document, "none is large enough for samples to resolve");
	}
}

void luge_slowest_result_add_text(struct luge_slowest_result *result,
				  struct luge_document *document)
{
	char *replay = luge_slowest_result_replay_hint(result);

	add_counts(document, result);
	add_lower_bounds(document, result);
	luge_document_sections(document, result->slowest.calls.count, add_call, result,
			       LUGE_IN_TEXT);
	if (!replay)
		return;
	luge_document_gap(document);
	luge_document_paragraph(document,
				"A typical call is the mean of those within %d%% of the median.",
				LUGE_TYPICAL_PERCENT);
	luge_document_line(document, "Self time includes waiting and untraced callees.");
	if (result->session.lacks_waits)
		luge_document_line(
			document,
			"To tell waiting from running, record with LUGE_WAITS=on, which is the default.");
	luge_document_line(
		document, "The times leave out %s that the agent paused threads for.",
		luge_human_duration(luge_session_totals(&result->session)->paused_ns).text);
	luge_document_line(document, "To see the slowest call:");
	luge_document_line(document, "  %s", replay);
	free(replay);
}
