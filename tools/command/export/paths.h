/* The paths of calls that the profile formats write, and the warnings about too many of them. */
#pragma once

#include "command/distortion.h"
#include "command/export/exporter.h"
#include "lib/analysis/tree.h"

struct luge_paths {
	struct luge_tree tree; /* in the selected time, with children in order of label */
	char **labels;         /* by the recording's index */
	struct luge_distortion_warning distortion; /* standard error has had it */
};

/* Counts have no callers, so with any of those each function is a path of its own. */
void luge_paths_gather(struct luge_paths *paths, struct luge_export *export);
void luge_paths_release(struct luge_paths *paths);

/* The depth of the deepest stack. */
uint64_t luge_paths_levels(const struct luge_paths *paths);

/*
 * For a format that repeats all of a stack's callers, whose size is thus the square of its depth.
 * Cuts very deep stacks, with a warning, unless the user has chosen a depth.
 */
void luge_paths_bound_depth(struct luge_paths *paths, const struct luge_export *export);

/* Warns, with the remedies, if the export will hold more than `limit` of these units. */
void luge_paths_check_size(uint64_t amount, uint64_t limit, const char *units);
