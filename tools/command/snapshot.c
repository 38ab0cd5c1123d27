#include "lib/write/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/flags.h"
#include "lib/load/search.h"
#include "lib/process/attach.h"
#include "lib/trace/profile_merge.h"
#include "lib/util/human.h"
#include "lib/util/now.h"
#include "lib/write/output.h"

static void say_what_was_copied(const struct luge_tracefile *trace, const char *path)
{
	uint64_t calls = luge_profile_count_calls(&trace->profile);

	if (luge_tracefile_level(trace) == LUGE_DATA_CALLS)
		luge_say("copied %s event%s from %zu thread%s of process %u to %s",
			 luge_human_count(trace->event_count).text, luge_plural(trace->event_count),
			 trace->threads.count, luge_plural(trace->threads.count),
			 trace->process.pid, path);
	else
		luge_say("copied the sums of %s call%s to %s", luge_human_count(calls).text,
			 luge_plural(calls), path);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	const char *path = "";
	const struct luge_flag flags[] = {
		{"output", 'o', "FILE", "where to write it", luge_flag_text, (void *)&path},
		{0},
	};
	struct luge_operands operands = luge_flags_parse(command, argc, argv, flags, NULL);
	struct luge_recording recording;
	const struct luge_tracefile *trace;
	struct luge_problem problem;
	uint64_t loaded_ns;
	char *source;

	if (!*path || operands.count != 1)
		luge_misuse(command, "give -o FILE and one TARGET");
	if (!strcmp(path, "-"))
		luge_misuse(command, "a trace is read from a file; name one with -o");
	source = luge_live_trace_path(operands.items[0]);
	loaded_ns = luge_now_ns(CLOCK_MONOTONIC);
	if (luge_recording_load(&recording, &source, 1, NULL, &problem) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "%s", problem.text);
	trace = recording.traces.items;
	luge_snapshot_write(trace, trace->is_live ? loaded_ns : 0,
			    luge_output_open_trace(path, &recording));
	luge_output_commit_all();
	luge_recording_warn(&recording);
	say_what_was_copied(trace, path);
	luge_recording_release(&recording);
	free(source);
	return 0;
}

const struct luge_command luge_snapshot_command = {
	.name = "snapshot",
	.summary = "copy the latest calls of a running process",
	.operands = "-o FILE TARGET",
	.description =
		"Writes a consistent copy of a ring, or of any other trace, without holding up its process.\n"
		"FILE is private to you, and appears only once it is whole.\n" LUGE_TARGET_HELP,
	.run = run,
};
