#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/record/attached.h"
#include "command/record/outcome.h"
#include "command/record/repeat.h"
#include "command/record/resolve.h"
#include "command/settings_flags.h"
#include "command/symbol_problems.h"
#include "lib/launch/agent.h"
#include "lib/launch/binary.h"
#include "lib/launch/folder.h"
#include "lib/load/search.h"
#include "options/output_path.h"

static char *absolute(const char *path)
{
	char *resolved = realpath(path, NULL);

	if (!resolved)
		luge_fail(LUGE_EXIT_FAILURE,
			  "cannot find %s: %s; name a file that children can open too", path,
			  strerror(errno));
	return resolved;
}

static char *find_program(const char *name)
{
	char *path = luge_find_program(name);
	int error = errno;

	if (!path && error == ENOENT && !access(name, X_OK))
		luge_fail(LUGE_EXIT_NOT_FOUND, "%s is not on the PATH; write ./%s", name, name);
	if (!path)
		luge_fail(error == ENOENT ? LUGE_EXIT_NOT_FOUND : LUGE_EXIT_CANNOT_RUN,
			  "cannot run %s: %s; name an executable file", name, strerror(error));
	return path;
}

/* Settles the folder, and returns the pattern for the files in it. */
static const char *choose_output(struct luge_outcome *outcome, const char *output)
{
	if (!outcome->folder && !strcmp(output, LUGE_DEFAULT_OUTPUT))
		outcome->folder = LUGE_DEFAULT_FOLDER;
	/* A folder given by flag overrides an inherited LUGE_OUTPUT. */
	if (outcome->folder && luge_output_socket(output))
		return LUGE_DEFAULT_OUTPUT;
	return outcome->folder && output[0] == '/' ? luge_base_name(output) : output;
}

static char *prepare_folder(const struct luge_outcome *outcome)
{
	return outcome->folder ? luge_folder_prepare(outcome->folder, true) : absolute(".");
}

/* Children, and a process that luge attaches to, may be in another directory. */
static void anchor_filter_file(const struct luge_settings *settings)
{
	if (settings->filter_file) {
		char *filter_file = absolute(settings->filter_file);

		setenv("LUGE_FILTER_FILE", filter_file, 1);
		free(filter_file);
	}
}

static int attach(struct luge_outcome *outcome, const char *output, uint64_t duration_ns)
{
	char *folder = prepare_folder(outcome);
	struct luge_run_summary summary = {0};

	outcome->program = luge_attachment_executable(outcome->attachment);
	luge_outcome_attach(outcome, folder, output, duration_ns, &summary);
	luge_outcome_report(outcome, &summary);
	luge_attachment_close(outcome->attachment);
	free(folder);
	return 0;
}

static int run_to_files(struct luge_outcome *outcome, const char *output)
{
	char *folder = prepare_folder(outcome);
	struct luge_run_summary summary = {0};

	luge_outcome_run(outcome, folder, output, &summary);
	luge_outcome_report(outcome, &summary);
	free(folder);
	return luge_child_status(&outcome->child);
}

/* Only the collector sees these traces, so there is nothing to sum up. */
static int run_published(const char *program, char **arguments, const char *socket)
{
	char *folder = absolute(".");
	char *pattern = luge_folder_pattern(folder, socket);
	char *output = luge_xasprintf("unix:%s", pattern);
	struct luge_child child;

	setenv("LUGE_OUTPUT", output, 1);
	child = luge_child_run(program, arguments);
	luge_say("any traces went to the luge collect at %s, which says where it saves them",
		 socket);
	free(output);
	free(pattern);
	free(folder);
	return luge_child_status(&child);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_outcome outcome = {0};
	uint64_t repeats = 0;
	struct luge_attach_choice running = {0};
	struct luge_symbol_files symbol_files = {0};
	const struct luge_flag flags[] = {
		{"dir", 'o', "DIR", "the folder for the traces (default: " LUGE_DEFAULT_FOLDER ")",
		 luge_flag_text, (void *)&outcome.folder},
		{"repeat", 0, "N", "run it N times, so that luge diff knows the noise",
		 luge_flag_count, &repeats},
		{"pid", 'p', "PID", "attach to this running process, in place of a program",
		 luge_flag_pid, &running.pid},
		{"duration", 0, "TIME", "with -p: detach after this long (default: at Ctrl-C)",
		 luge_flag_lifetime, &running.duration_ns},
		{"ignore-seccomp", 0, NULL,
		 "with -p: attach despite a seccomp filter, which may\nthen kill the process",
		 luge_flag_switch, &running.ignores_seccomp},
		{"symbols", 0, "PATH",
		 "for filters: also look in this debug file, plugin or\nfolder; may be repeated",
		 luge_flag_symbols, &symbol_files},
		{0},
	};
	struct luge_settings settings;
	struct luge_name_filter filter;
	struct luge_operands program =
		luge_settings_flags_parse(command, argc, argv, flags, NULL, &settings, &filter);
	const char *output = choose_output(&outcome, settings.output);
	char *path;
	int status;

	luge_name_filter_release(&filter);
	outcome.flags = argv + 1;
	outcome.arguments = program.items;
	if (running.pid && (program.count || repeats))
		luge_misuse(command, "-p records a running process once; drop it, or %s",
			    repeats ? "--repeat" : "the program");
	if (running.pid) {
		luge_attached_check(command, &settings, output);
		outcome.attachment = luge_attached_prepare(&running, &settings, &symbol_files);
		luge_symbol_files_release(&symbol_files);
		anchor_filter_file(&settings);
		return attach(&outcome, output, running.duration_ns);
	}
	if (running.duration_ns || running.ignores_seccomp)
		luge_misuse(command, "--%s is for a running process; add -p PID",
			    running.duration_ns ? "duration" : "ignore-seccomp");
	if (!program.count)
		luge_misuse(command, "name a program to run");
	if (repeats && !outcome.folder)
		luge_misuse(command, "--repeat needs a folder, and the output is %s; add -o DIR",
			    output);
	path = find_program(program.items[0]);
	luge_resolve_patterns(&settings, path, program.items, &symbol_files);
	luge_symbol_files_release(&symbol_files);
	luge_agent_preload();
	anchor_filter_file(&settings);
	outcome.program = path;
	if (repeats)
		status = luge_repeat(&outcome, output, repeats);
	else if (luge_output_socket(output))
		status = run_published(path, program.items, luge_output_socket(output));
	else
		status = run_to_files(&outcome, output);
	free(path);
	return status;
}

const struct luge_command luge_record_command = {
	.name = "record",
	.summary = "run a program and record its calls",
	.operands = "[--] [PROGRAM [ARGUMENT...]]",
	.description =
		"Runs the program under the agent, with one trace in DIR for each process. An earlier\n"
		"recording there becomes DIR.old, but one that is still running is joined. With --output\n"
		"and no DIR, traces go where that says.\n"
		"Signals are passed on, and the exit status is the program's (128 + the signal if killed).\n\n"
		"With --repeat, the runs go to DIR/run-1 and so on. luge diff reads them as so many runs, and\n"
		"other commands as their sum. A run that fails or is interrupted is the last, and becomes\n"
		"DIR/run-N.failed, which luge diff leaves out.\n\n"
		"With -p, on x86-64, it loads the agent into a running process that has sleds, records until the\n"
		"duration is over, Ctrl-C or the program's end, and leaves it running with its sleds off. It\n"
		"needs the right to trace the process. Children are not recorded.",
	.runs_program = true,
	.run = run,
};
