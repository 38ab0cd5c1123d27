#include "command/diff/verdict.h"

#include <math.h>
#include <stdlib.h>

#include "command/time_kind.h"
#include "lib/util/composer.h"
#include "lib/util/human.h"

/* A slower machine is worth a warning above the limit, though never under the first of these. */
#define LEAST_NOTABLE_GROWTH 0.03
#define NOTABLE_GROWTH_WITHOUT_LIMIT 0.1

static void warn_of_mismatches(const struct luge_diff *diff)
{
	bool has_common = false, has_unnamed_new = false, has_unnamed_gone = false;

	for (size_t i = 0; i < diff->changes.count; i++) {
		const struct luge_change *change = &diff->changes.items[i];

		has_common |= change->is_in[LUGE_OLD] && change->is_in[LUGE_NEW];
		has_unnamed_new |= change->function->build && !change->is_in[LUGE_OLD];
		has_unnamed_gone |= change->function->build && !change->is_in[LUGE_NEW];
	}
	if (has_unnamed_new && has_unnamed_gone)
		luge_say("warning: stripped functions of different builds cannot be matched; "
			 "name their debug files with --symbols");
	else if (diff->changes.count && !has_common)
		luge_say("warning: the two have no function in common; they are matched by name "
			 "and by their module's file name");
}

static void warn_of_clocks(const struct luge_compared_side *sides)
{
	bool is_old_sampled = sides[LUGE_OLD].recording.sampling.period_ns;

	if (is_old_sampled != !!sides[LUGE_NEW].recording.sampling.period_ns)
		luge_say(
			"warning: the two have different clocks: only %s is sampled, so less of its time is the tracer's; record both with the same --clock",
			sides[is_old_sampled ? LUGE_OLD : LUGE_NEW].path);
}

/* What was put down to the machine may be the program's doing, so it must not pass in silence. */
static void warn_of_drift(const struct luge_comparison *comparison)
{
	const struct luge_drift *drift = &comparison->diff.drift;
	double notable = 1 + (comparison->limit ? fmax((double)comparison->rule.allowed_ppm / 1e6,
						       LEAST_NOTABLE_GROWTH)
						: NOTABLE_GROWTH_WITHOUT_LIMIT);
	const char *path = comparison->sides[LUGE_NEW].path;

	if (drift->shared > notable && drift->credited > 1)
		luge_say(
			"warning: everything is about %.0f%% slower in %s, of which %.0f%% is taken for the machine's drift; a program that is slower throughout looks the same, so record both sides again, or add --max-drift 0",
			100 * (drift->shared - 1), path, 100 * (drift->credited - 1));
	if ((1 + drift->preemption[LUGE_NEW]) / (1 + drift->preemption[LUGE_OLD]) > notable)
		luge_say(
			"warning: preemption adds %.0f%% to the running time in %s, up from %.0f%%, and is taken for the machine's load; if the program's own threads crowd each other, judge --time off-cpu",
			100 * drift->preemption[LUGE_NEW], path, 100 * drift->preemption[LUGE_OLD]);
}

static bool is_in_doubt(const struct luge_change *change)
{
	for (size_t m = 0; m < LUGE_METRIC_COUNT && !change->has_failed; m++) {
		if (change->measures[m].has_grown)
			return true;
	}
	return false;
}

static void note_doubts(const struct luge_comparison *comparison)
{
	const struct luge_change *first = NULL;
	size_t count = 0;

	for (size_t i = comparison->diff.changes.count; i--;) {
		if (is_in_doubt(&comparison->diff.changes.items[i])) {
			first = &comparison->diff.changes.items[i];
			count++;
		}
	}
	if (first)
		luge_say(
			"note: the growth of %zu function%s, led by %s, is above %s but not clear of the spread; more or longer runs would tell",
			count, luge_plural(count), luge_function_label(first->function),
			comparison->limit);
}

static void say_failure(const struct luge_comparison *comparison, const struct luge_change *change)
{
	enum luge_metric metric = change->failed_metric;
	const struct luge_spread *net = &change->measures[metric].net;
	struct luge_figure (*readable)(uint64_t) =
		metric == LUGE_METRIC_CALLS ? luge_human_count : luge_human_duration;
	double variation = fmax(net->variations[LUGE_OLD], net->variations[LUGE_NEW]);
	enum luge_time time = comparison->selection->time;
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);
	char *line;

	fprintf(out, "%s@%s: %s grew by more than %s, from %s to %s",
		luge_function_label(change->function), change->function->module,
		luge_metric_phrase(metric), comparison->limit,
		readable(luge_round_figure(net->medians[LUGE_OLD])).text,
		readable(luge_round_figure(net->medians[LUGE_NEW])).text);
	if (metric != LUGE_METRIC_CALLS && time != LUGE_TIME_WALL)
		fprintf(out, " of %s", luge_time_phrase(time));
	if (!isnan(variation))
		fprintf(out, " net, with a spread of %.1f%%", 100 * variation);
	if (metric != LUGE_METRIC_CALLS && change->cause)
		fprintf(out, ": %s", luge_cause_phrase(change));
	line = luge_composer_close(&composer);
	luge_say("%s", line);
	free(line);
}

/* A run with no calls fails, so that a broken CI job is not taken for a fast one. */
static bool say_if_empty(const struct luge_comparison *comparison)
{
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		if (!comparison->sides[s].has_empty_run)
			continue;
		luge_say("%s%s has no calls to compare; check the selection, and see luge info",
			 comparison->figures[s].runs.count > 1 ? "a run in " : "",
			 comparison->sides[s].path);
		return true;
	}
	return false;
}

static bool say_failures(const struct luge_comparison *comparison)
{
	bool has_failed = false;

	for (size_t i = 0; i < comparison->diff.changes.count; i++) {
		if (comparison->diff.changes.items[i].has_failed) {
			say_failure(comparison, &comparison->diff.changes.items[i]);
			has_failed = true;
		}
	}
	return has_failed;
}

int luge_comparison_give_verdict(const struct luge_comparison *comparison)
{
	bool has_failed = false;

	warn_of_mismatches(&comparison->diff);
	if (comparison->has_times)
		warn_of_clocks(comparison->sides);
	if (comparison->limit && !comparison->diff.knows_spread)
		luge_say(
			"note: with one run a side, luge cannot know the noise; record both with --repeat 5");
	if (comparison->diff.knows_spread && comparison->rule.metric != LUGE_METRIC_CALLS)
		warn_of_drift(comparison);
	note_doubts(comparison);
	if (comparison->limit)
		has_failed = say_if_empty(comparison) || say_failures(comparison);
	for (size_t i = 0; i < comparison->obstacles.count; i++)
		luge_say("%sthe two cannot be compared: %s",
			 comparison->limit ? "" : "warning: ", comparison->obstacles.items[i]);
	return comparison->limit && (has_failed || comparison->obstacles.count) ? LUGE_EXIT_FAILURE
										: 0;
}
