/* The result of luge diff, apart from how it is shown. */
#pragma once

#include "command/diff/obstacles.h"
#include "lib/analysis/diff.h"

/* It must not be moved. */
struct luge_comparison {
	/* Set before luge_comparison_make(). */
	const char *limit; /* as typed; NULL when nothing is to fail */
	struct luge_growth_rule rule;
	bool is_metric_given; /* if not, the rule gets the one that suits the recordings */

	const struct luge_selection *selection;
	struct luge_compared_side sides[LUGE_SIDE_COUNT];
	struct luge_diff_side figures[LUGE_SIDE_COUNT];
	bool has_times;                        /* on both sides */
	struct luge_sampling_summary sampling; /* of both sides */
	struct luge_diff diff;
	luge_sentences obstacles; /* why the two cannot be compared, each with its remedy */
};

/*
 * Reads and compares the two sides, or exits. `needs_times` refuses counts. The session's recording
 * becomes the catalog of both sides' functions, with their labels.
 */
void luge_comparison_make(struct luge_comparison *comparison, struct luge_session *session,
			  char *const paths[LUGE_SIDE_COUNT], bool needs_times);

/* Call it after luge_session_finish(), since the catalog points into the sides. */
void luge_comparison_release(struct luge_comparison *comparison);

/* "total time". */
const char *luge_metric_phrase(enum luge_metric metric);

/* "more calls"; or NULL if the change has no cause. */
const char *luge_cause_phrase(const struct luge_change *change);
