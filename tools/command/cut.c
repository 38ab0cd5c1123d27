#include "lib/write/cut.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "command/session.h"
#include "lib/util/human.h"
#include "lib/write/output.h"

typedef LUGE_ARRAY(struct luge_cut) cuts;

/* The first flag that leaves calls out of a thread, or NULL. */
static const char *flag_for_calls(const struct luge_selection *selection)
{
	if (selection->functions.count)
		return selection->functions.has_only ? "--only" : "--skip";
	if (selection->inside.count)
		return "--inside";
	if (selection->min_ns)
		return "--min-time";
	return selection->max_depth != UINT64_MAX ? "--max-depth" : NULL;
}

static cuts make_cuts(const struct luge_session *session, bool redacts)
{
	const struct luge_recording *recording = &session->recording;
	cuts made = {0};

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		if (!trace->is_superseded &&
		    luge_selection_has_process(&session->selection, trace) &&
		    !luge_cut_make(LUGE_PUSH(&made), recording, &session->selection, trace,
				   redacts))
			made.count--;
	}
	if (!made.count)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"no thread has calls in that part; luge info says how long each process ran");
	return made;
}

static void write_file(struct luge_cut *cut, const char *path, const struct luge_recording *inputs)
{
	luge_cut_write(cut, luge_output_open_trace(path, inputs));
	luge_output_commit_all();
}

/* A trace is one process. The folder is new, so that it holds nothing but the cut. */
static void write_folder(const cuts *made, const char *path, const struct luge_recording *inputs)
{
	if (mkdir(path, S_IRWXU) < 0)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"the cut has %zu processes, and so is a folder, but %s cannot be made: %s; name a new one with -o, or one process with --pid",
			made->count, path, luge_error_text(-errno));
	for (size_t i = 0; i < made->count; i++) {
		char *name = luge_xasprintf("%s/%zu.%u.luge", path, i + 1, made->items[i].pid);

		write_file(&made->items[i], name, inputs);
		free(name);
	}
}

static void say_what_was_written(const cuts *made, const char *path, bool redacts)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < made->count; i++)
		bytes += made->items[i].header.committed_bytes;
	if (made->count > 1)
		luge_say("wrote %s of %zu processes to the folder %s", luge_human_size(bytes).text,
			 made->count, path);
	else
		luge_say("wrote %s of process %u to %s", luge_human_size(bytes).text,
			 made->items->pid, path);
	if (!redacts)
		luge_say(
			"note: it has the command line, the host, paths and any arguments and texts; --redact leaves them out");
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	const char *path = "";
	bool redacts = false;
	const struct luge_flag flags[] = {
		{"output", 'o', "FILE", "where to write it", luge_flag_text, (void *)&path},
		{"redact", 0, NULL,
		 "leave out the command line, host, paths, arguments,\ntexts and payloads",
		 luge_flag_switch, &redacts},
		{0},
	};
	struct luge_session session;
	struct luge_operands traces = luge_session_parse(&session, command, argc, argv, flags);
	cuts made;

	if (!*path || !strcmp(path, "-"))
		luge_misuse(command, "a trace is read from a file; name one with -o");
	if (flag_for_calls(&session.selection))
		luge_misuse(
			command,
			"a cut keeps every call of its threads and window; give %s to the command that reads it",
			flag_for_calls(&session.selection));
	luge_session_load(&session, traces);
	made = make_cuts(&session, redacts);
	if (made.count == 1)
		write_file(made.items, path, &session.recording);
	else
		write_folder(&made, path, &session.recording);
	luge_session_finish(&session);
	say_what_was_written(&made, path, redacts);
	free(made.items);
	return 0;
}

const struct luge_command luge_cut_command = {
	.name = "cut",
	.summary = "write a part of a recording as a small trace, to share",
	.operands = "-o FILE [--redact] [TRACE...]",
	.description =
		"Writes what --from, --to, --thread and --pid select as a trace of its own, which gives the\n"
		"same figures. The flags that select single calls are refused. FILE is private to you, and is\n"
		"a folder if the part has several processes.\n" LUGE_TRACE_HELP,
	.run = run,
};
