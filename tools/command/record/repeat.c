#include "command/record/repeat.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/record/outcome.h"
#include "lib/launch/folder.h"
#include "lib/launch/repeats.h"
#include "lib/util/human.h"

struct series {
	struct luge_outcome *outcome;
	const char *output;
	char *folder; /* absolute */
	uint64_t count;
	struct luge_run_summary summary; /* of all the runs so far */
};

/* A run that ended early would pass for a fast one, so it gets a name that diff passes over. */
static void mark_as_failed(const struct series *series, const char *run_folder, uint64_t number)
{
	char *failed = luge_repeat_path(series->folder, number, true);

	if (rename(run_folder, failed) < 0)
		luge_say("warning: cannot rename %s: %s; remove it before luge diff", run_folder,
			 strerror(errno));
	free(failed);
}

static void say_why_it_failed(const struct series *series, uint64_t number, bool has_traces)
{
	const struct luge_child *child = &series->outcome->child;
	char *failed = luge_repeat_path(series->outcome->folder, number, true);
	char *cause = child->interruption
			      ? luge_xstrdup("was interrupted")
			      : luge_xasprintf("ended with status %d", luge_child_status(child));

	luge_say("run %" PRIu64 " of %" PRIu64 " %s%s%s%s%s", number, series->count, cause,
		 number < series->count ? ", so no more were started" : "",
		 has_traces ? "; its traces are in " : "", has_traces ? failed : "",
		 has_traces ? ", which luge diff leaves out" : "");
	free(cause);
	free(failed);
}

/* Returns whether another run may follow. */
static bool run_once(struct series *series, uint64_t number)
{
	struct luge_outcome *outcome = series->outcome;
	char *run_folder = luge_repeat_path(series->folder, number, false);
	size_t earlier_traces = series->summary.traces;
	bool has_failed, has_traces;

	luge_folder_make(run_folder);
	luge_outcome_run(outcome, run_folder, series->output, &series->summary);
	has_failed = outcome->child.interruption || luge_child_status(&outcome->child);
	has_traces = series->summary.traces > earlier_traces || rmdir(run_folder) < 0;
	if (has_failed && has_traces)
		mark_as_failed(series, run_folder, number);
	if (has_failed)
		say_why_it_failed(series, number, has_traces);
	else if (!has_traces)
		luge_say("run %" PRIu64 " of %" PRIu64 " left no trace%s", number, series->count,
			 number < series->count ? ", so no more were started" : "");
	series->summary.runs += has_traces;
	free(run_folder);
	return has_traces && !has_failed;
}

int luge_repeat(struct luge_outcome *outcome, const char *output, uint64_t count)
{
	struct series series = {
		outcome, output, luge_folder_prepare(outcome->folder, false), count, {0}};
	off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	int interruption = 0, status;

	for (uint64_t number = 1; run_once(&series, number) && number < count; number++) {
		interruption = luge_child_pending_interruption();
		if (interruption) {
			luge_say("interrupted after run %" PRIu64 " of %" PRIu64, number, count);
			break;
		}
		/* Each run reads the same input, if that is a file. */
		if (input_start >= 0)
			lseek(STDIN_FILENO, input_start, SEEK_SET);
	}
	luge_outcome_report(outcome, &series.summary);
	free(series.folder);
	status = luge_child_status(&outcome->child);
	interruption = interruption ? interruption : outcome->child.interruption;
	return !status && interruption ? LUGE_EXIT_SIGNALLED + interruption : status;
}
