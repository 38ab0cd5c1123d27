#include "command/diff/comparison.h"

#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "lib/analysis/labels.h"

/* Returns false if a module has no build id. */
static bool note_builds(struct luge_map *builds, const struct luge_recording *recording)
{
	for (size_t t = 0; t < recording->traces.count; t++) {
		const struct luge_tracefile *trace = &recording->traces.items[t];

		for (size_t m = 0; m < trace->modules.count; m++) {
			const struct luge_tracefile_module *module = &trace->modules.items[m];
			uint64_t key = luge_build_key(luge_module_build_id(module));

			if (!module->record.build_id_bytes)
				return false;
			luge_check_alloc(luge_map_insert(builds, key));
		}
	}
	return true;
}

/* NEW has no build that OLD lacks if adding its builds adds nothing. */
static bool have_same_builds(const struct luge_compared_side *sides)
{
	struct luge_map builds = {.allocator = &luge_libc_allocator};
	bool are_same = note_builds(&builds, &sides[LUGE_OLD].recording);
	size_t old_count = builds.count;

	are_same = are_same && note_builds(&builds, &sides[LUGE_NEW].recording) &&
		   builds.count == old_count;
	luge_map_release(&builds);
	return are_same;
}

static bool has_runs(const struct luge_compared_side *sides)
{
	return sides[LUGE_OLD].repeats.finished.count > 1 ||
	       sides[LUGE_NEW].repeats.finished.count > 1;
}

static void sum_up_side(struct luge_comparison *comparison, const struct luge_session *session,
			const struct luge_compared_side *side)
{
	luge_recording_warn(&side->recording);
	luge_session_warn_of_unplaced(session, &side->totals);
	for (size_t i = 0; i < side->recording.traces.count; i++) {
		if (luge_selection_has_process(&session->selection,
					       &side->recording.traces.items[i]))
			luge_sampling_add(&comparison->sampling, &side->recording.traces.items[i]);
	}
}

/* Self time tells the function that grew from the callers that only inherit its growth. */
static void choose_metric(struct luge_comparison *comparison)
{
	struct luge_growth_rule *rule = &comparison->rule;

	if (!comparison->has_times) {
		rule->metric = LUGE_METRIC_CALLS;
	} else if (!comparison->is_metric_given && luge_diff_knows_spread(comparison->figures)) {
		rule->metric = LUGE_METRIC_SELF;
		rule->judges_total_too = true;
	}
}

static uint32_t *uses_of_label(struct luge_map *uses, const struct luge_named_function *function)
{
	const char *label = luge_function_label(function);

	return luge_check_alloc(luge_map_insert(uses, luge_hash_bytes(0, label, strlen(label))));
}

/* Stripped functions of two builds can agree in all that a label is made of. */
static void assign_labels(struct luge_recording *catalog, const struct luge_recording *new)
{
	struct luge_map uses = {.allocator = &luge_libc_allocator};

	luge_labels_assign(catalog);
	for (size_t i = 0; i < catalog->functions.count; i++)
		++*uses_of_label(&uses, &catalog->functions.items[i]);
	for (size_t i = 0; i < catalog->functions.count; i++) {
		struct luge_named_function *function = &catalog->functions.items[i];
		uint32_t index;
		char *label;

		if (*uses_of_label(&uses, function) == 1)
			continue;
		label = luge_xasprintf("%s [%s]", luge_function_label(function),
				       luge_recording_find(new, function, &index) ? "new" : "old");
		free(function->label);
		function->label = label;
	}
	luge_map_release(&uses);
}

void luge_comparison_make(struct luge_comparison *comparison, struct luge_session *session,
			  char *const paths[LUGE_SIDE_COUNT], bool needs_times)
{
	struct luge_compared_side *sides = comparison->sides;
	bool builds_differ, has_drift;

	comparison->selection = &session->selection;
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		sides[s].path = paths[s];
		luge_side_load(&sides[s], session, needs_times);
	}
	comparison->has_times = luge_session_has_times(session);
	has_drift = comparison->has_times && has_runs(sides);
	builds_differ = !have_same_builds(sides);
	sides[LUGE_OLD].recording.merges_hashed_namesakes = builds_differ;
	sides[LUGE_NEW].recording.merges_hashed_namesakes = builds_differ;
	/* The catalog keeps a function as it was first met, and NEW's source lines are the useful
	 * ones. */
	comparison->figures[LUGE_NEW] = luge_side_read(&sides[LUGE_NEW], session, has_drift);
	comparison->figures[LUGE_OLD] = luge_side_read(&sides[LUGE_OLD], session, has_drift);
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++)
		sum_up_side(comparison, session, &sides[s]);
	assign_labels(&session->recording, &sides[LUGE_NEW].recording);
	choose_metric(comparison);
	comparison->diff = luge_diff(comparison->figures, &session->recording, &comparison->rule);
	comparison->obstacles = luge_obstacles_find(sides, &session->selection);
}

void luge_comparison_release(struct luge_comparison *comparison)
{
	for (size_t i = 0; i < comparison->obstacles.count; i++)
		free(comparison->obstacles.items[i]);
	free((void *)comparison->obstacles.items);
	luge_diff_release(&comparison->diff);
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		luge_diff_side_release(&comparison->figures[s]);
		luge_side_release(&comparison->sides[s]);
	}
}

const char *luge_metric_phrase(enum luge_metric metric)
{
	static const char *const phrases[] = {
		[LUGE_METRIC_CALLS] = "calls",
		[LUGE_METRIC_TOTAL] = "total time",
		[LUGE_METRIC_SELF] = "self time",
	};

	return phrases[metric];
}

const char *luge_cause_phrase(const struct luge_change *change)
{
	static const char *const phrases[][2] = {
		[LUGE_CAUSE_CALLS] = {"fewer calls", "more calls"},
		[LUGE_CAUSE_TIME_PER_CALL] = {"faster calls", "slower calls"},
		[LUGE_CAUSE_BOTH] = {"fewer, faster calls", "more, slower calls"},
		[LUGE_CAUSE_CALLEES] = {"less in callees", "more in callees"},
	};

	return phrases[change->cause][change->is_growth];
}
