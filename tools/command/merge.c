#include "lib/write/merge.h"

#include <string.h>

#include "command/data_warnings.h"
#include "command/session.h"
#include "lib/import/import.h"
#include "lib/util/human.h"
#include "lib/write/output.h"

static void check_modes(const struct luge_recording *recording)
{
	const struct luge_tracefile *first = recording->traces.items;

	for (const struct luge_tracefile *trace = first; trace < first + recording->traces.count;
	     trace++) {
		if (luge_tracefile_level(trace) == LUGE_DATA_CALLS)
			luge_fail(
				LUGE_EXIT_FAILURE,
				"only counts and profiles can be merged, and %s is from %s mode; record with LUGE_MODE=count or profile, or give luge report all the traces",
				trace->path, luge_tracefile_mode_name(trace));
		if (trace->process.mode != first->process.mode)
			luge_fail(
				LUGE_EXIT_FAILURE,
				"%s is from %s mode, and %s from %s mode; merge each kind into a file of its own",
				first->path, luge_tracefile_mode_name(first), trace->path,
				luge_tracefile_mode_name(trace));
	}
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	const char *path = "";
	const struct luge_flag flags[] = {
		{"output", 'o', "FILE", "where to write the sum", luge_flag_text, (void *)&path},
		{0},
	};
	struct luge_operands traces = luge_flags_parse(command, argc, argv, flags, NULL);
	struct luge_recording recording;
	struct luge_merge_totals totals;
	struct luge_problem problem;

	if (!*path || !strcmp(path, "-"))
		luge_misuse(command, "name the file to write with -o");
	if (luge_load_without_logs(&recording, traces.items, traces.count, &problem) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "%s", problem.text);
	check_modes(&recording);
	totals = luge_merge_write(&recording, luge_output_open_trace(path, &recording));
	luge_output_commit_all();
	luge_recording_warn(&recording);
	luge_say("merged %s call%s of %s process%s into %s", luge_human_count(totals.calls).text,
		 luge_plural(totals.calls), luge_human_count(totals.processes).text,
		 totals.processes == 1 ? "" : "es", path);
	luge_recording_release(&recording);
	return 0;
}

const struct luge_command luge_merge_command = {
	.name = "merge",
	.summary = "sum counts, or profiles, into one file",
	.operands = "-o FILE [TRACE...]",
	.description =
		"Sums files of count mode, or files of profile mode, from any processes and builds. FILE\n"
		"is read like them, and can be merged again. It is private to you, and appears only once\n"
		"it is whole.\n" LUGE_TRACE_HELP,
	.run = run,
};
