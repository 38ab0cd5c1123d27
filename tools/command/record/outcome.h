/* What a run left behind, in one line. */
#pragma once

#include <stdint.h>

#include "base/map.h"
#include "command/record/child.h"

struct luge_outcome {
	const char *program;
	const char *pattern; /* the absolute LUGE_OUTPUT */
	const char *folder;  /* as the user gave it; NULL if they gave a pattern */
	struct luge_child child;
	/* Set by luge_outcome_begin(). */
	uint64_t start_unix_ns;
	char run_id[sizeof("0123456789abcdef")];
	struct luge_map summed_files; /* by a hash of a path and how many processes it had */
};

/* Call it once the pattern is set, just before the program starts. It sets LUGE_RUN. */
void luge_outcome_begin(struct luge_outcome *outcome);

/*
 * Notes in the program's trace how it ended, which a killed process cannot do itself. Then says
 * what was recorded and what to run next, or why nothing was.
 */
void luge_outcome_report(struct luge_outcome *outcome);
