#include "command/export/paths.h"

#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "lib/analysis/labels.h"
#include "lib/util/human.h"

enum {
	DEFAULT_MAX_LEVELS = 1000
};

static int by_label(const void *left, const void *right, void *context)
{
	const struct luge_paths *paths = context;
	const struct luge_tree_node *nodes = paths->tree.nodes.items;

	return strcmp(paths->labels[nodes[*(const uint32_t *)left].function],
		      paths->labels[nodes[*(const uint32_t *)right].function]);
}

/* By the recording's index, and ended by NULL. */
static char **make_labels(struct luge_recording *recording)
{
	char **labels = (char **)luge_xcalloc(recording->functions.count + 1, sizeof(*labels));

	luge_labels_assign(recording);
	for (size_t i = 0; i < recording->functions.count; i++) {
		const struct luge_named_function *function = &recording->functions.items[i];

		labels[i] = luge_xasprintf("%s%s", luge_function_label(function),
					   function->is_partial ? LUGE_PARTIAL_TAG : "");
	}
	return labels;
}

void luge_paths_gather(struct luge_paths *paths, struct luge_export *export)
{
	struct luge_reading *reading = &export->session->reading;
	enum luge_time time = export->session->selection.time;

	paths->tree = (struct luge_tree){0};
	luge_reading_check(reading, luge_tree_read(&paths->tree, reading,
						   export->session->level == LUGE_DATA_COUNTS));
	paths->distortion = luge_distortion_warning_of(
		export->session, luge_session_has_times(export->session)
					 ? luge_distortion_of_tree(&paths->tree, time)
					 : (struct luge_distortion){0});
	luge_distortion_warning_say(&paths->distortion);
	luge_tree_retime(&paths->tree, time);
	paths->labels = make_labels(&export->session->recording);
	luge_check_memory(luge_tree_sort(&paths->tree, by_label, paths));
}

void luge_paths_release(struct luge_paths *paths)
{
	luge_tree_release(&paths->tree);
	for (size_t i = 0; paths->labels[i]; i++)
		free(paths->labels[i]);
	free((void *)paths->labels);
	luge_distortion_warning_release(&paths->distortion);
}

uint64_t luge_paths_levels(const struct luge_paths *paths)
{
	uint64_t levels = 0;

	for (size_t i = LUGE_TREE_ROOT + 1; i < paths->tree.nodes.count; i++)
		levels = LUGE_MAX(levels, (uint64_t)paths->tree.nodes.items[i].depth + 1);
	return levels;
}

void luge_paths_bound_depth(struct luge_paths *paths, const struct luge_export *export)
{
	uint64_t levels = luge_paths_levels(paths);

	if (levels <= DEFAULT_MAX_LEVELS || export->session->selection.max_depth != UINT64_MAX)
		return;
	luge_tree_keep_levels(&paths->tree, DEFAULT_MAX_LEVELS);
	luge_say("warning: stacks up to %s deep are cut to %s levels, and the last level gets the "
		 "time below it; choose another depth with --max-depth",
		 luge_human_count(levels).text, luge_human_count(DEFAULT_MAX_LEVELS).text);
}

void luge_paths_check_size(uint64_t amount, uint64_t limit, const char *units)
{
	if (amount > limit)
		luge_say(
			"warning: this export has %s %s, and its viewers struggle above %s; narrow "
			"it with --min-time, --max-depth, or --from and --to",
			luge_human_count(amount).text, units, luge_human_count(limit).text);
}
