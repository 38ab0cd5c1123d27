/* One run of the program, and the one-line result that `luge record` prints. */
#pragma once

#include "command/record/summary.h"
#include "lib/inject/attachment.h"

/*
 * Runs the program with its traces in the folder, and adds them to the summary. It writes into the
 * program's trace how it ended, which a killed process cannot do itself.
 */
void luge_outcome_run(struct luge_outcome *outcome, const char *folder, const char *output,
		      struct luge_run_summary *summary);

/* The same for a process that luge has got the agent into. See luge_attachment_record(). */
void luge_outcome_attach(struct luge_outcome *outcome, const char *folder, const char *output,
			 uint64_t duration_ns, struct luge_run_summary *summary);

/* Says what was recorded and what to run next, or why nothing was. It releases both. */
void luge_outcome_report(struct luge_outcome *outcome, struct luge_run_summary *summary);
