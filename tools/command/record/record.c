#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/record/outcome.h"
#include "command/record/resolve.h"
#include "command/settings_flags.h"
#include "command/symbol_problems.h"
#include "lib/launch/agent.h"
#include "lib/launch/binary.h"
#include "lib/launch/folder.h"
#include "lib/load/search.h"
#include "options/output_path.h"

/* A pattern that is relative to the folder, which may itself have a % in it. */
static char *pattern_in(const char *folder, const char *pattern)
{
	struct luge_bytes path = {.allocator = &luge_libc_allocator};

	if (pattern[0] == '/')
		return luge_xstrdup(pattern);
	for (; *folder; folder++)
		luge_bytes_put(&path, *folder == '%' ? "%%" : folder, *folder == '%' ? 2 : 1);
	luge_bytes_put(&path, "/", 1);
	luge_bytes_put_text(&path, pattern);
	return luge_check_bytes(&path);
}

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

static void run_to_files(struct luge_outcome *outcome, char **arguments, const char *output)
{
	char *folder, *pattern;

	if (!outcome->folder && !strcmp(output, LUGE_DEFAULT_OUTPUT))
		outcome->folder = LUGE_DEFAULT_FOLDER;
	/* A folder given by flag overrides an inherited LUGE_OUTPUT. */
	if (luge_output_socket(output))
		output = LUGE_DEFAULT_OUTPUT;
	else if (outcome->folder && output[0] == '/')
		output = luge_base_name(output);
	folder = outcome->folder ? luge_folder_prepare(outcome->folder) : absolute(".");
	pattern = pattern_in(folder, output);
	setenv("LUGE_OUTPUT", pattern, 1);

	outcome->pattern = pattern;
	luge_outcome_begin(outcome);
	outcome->child = luge_child_run(outcome->program, arguments);
	luge_outcome_report(outcome);
	free(pattern);
	free(folder);
}

/* Only the collector sees these traces, so there is nothing to sum up. */
static struct luge_child run_published(const char *program, char **arguments, const char *socket)
{
	char *folder = absolute(".");
	char *pattern = pattern_in(folder, socket);
	char *output = luge_xasprintf("unix:%s", pattern);
	struct luge_child child;

	setenv("LUGE_OUTPUT", output, 1);
	child = luge_child_run(program, arguments);
	luge_say("any traces went to the luge collect at %s, which says where it saves them",
		 socket);
	free(output);
	free(pattern);
	free(folder);
	return child;
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_outcome outcome = {0};
	struct luge_symbol_files symbol_files = {0};
	const struct luge_flag flags[] = {
		{"dir", 'o', "DIR", "the folder for the traces (default: " LUGE_DEFAULT_FOLDER ")",
		 luge_flag_text, (void *)&outcome.folder},
		{"symbols", 0, "PATH",
		 "for filters: also look in this debug file, plugin or\nfolder; may be repeated",
		 luge_flag_symbols, &symbol_files},
		{0},
	};
	struct luge_settings settings;
	struct luge_name_filter filter;
	struct luge_operands program =
		luge_settings_flags_parse(command, argc, argv, flags, NULL, &settings, &filter);
	char *path;

	luge_name_filter_release(&filter);
	if (!program.count)
		luge_misuse(command, "name a program to run");
	path = find_program(program.items[0]);
	luge_resolve_patterns(&settings, path, program.items, &symbol_files);
	luge_symbol_files_release(&symbol_files);
	luge_agent_preload();
	/* Paths are made absolute, since children may start in another directory. */
	if (settings.filter_file) {
		char *filter_file = absolute(settings.filter_file);

		setenv("LUGE_FILTER_FILE", filter_file, 1);
		free(filter_file);
	}
	outcome.program = path;
	outcome.flags = argv + 1;
	outcome.arguments = program.items;
	if (!outcome.folder && luge_output_socket(settings.output))
		outcome.child =
			run_published(path, program.items, luge_output_socket(settings.output));
	else
		run_to_files(&outcome, program.items, settings.output);
	free(path);
	return luge_child_status(&outcome.child);
}

const struct luge_command luge_record_command = {
	.name = "record",
	.summary = "run a program and record its calls",
	.operands = "[--] PROGRAM [ARGUMENT...]",
	.description =
		"Runs the program under the agent, with one trace in DIR for each process. An earlier\n"
		"recording there becomes DIR.old, but one that is still running is joined. With --output\n"
		"and no DIR, traces go where that says.\n"
		"Signals are passed on, and the exit status is the program's (128 + the signal if killed).",
	.runs_program = true,
	.run = run,
};
