#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "command/command.h"
#include "command/describe.h"
#include "lib/util/fail.h"

extern const struct luge_command luge_record_command, luge_list_command, luge_info_command,
	luge_report_command, luge_replay_command, luge_slowest_command, luge_diff_command,
	luge_export_command, luge_snapshot_command, luge_ctl_command, luge_top_command,
	luge_merge_command, luge_cut_command, luge_collect_command, luge_cflags_command,
	luge_agent_path_command;

static const struct luge_command *const commands[] = {
	&luge_record_command,     &luge_list_command,    &luge_info_command,
	&luge_report_command,     &luge_replay_command,  &luge_slowest_command,
	&luge_diff_command,       &luge_export_command,  &luge_snapshot_command,
	&luge_ctl_command,        &luge_top_command,     &luge_merge_command,
	&luge_cut_command,        &luge_collect_command, &luge_cflags_command,
	&luge_agent_path_command,
};

static void print_usage(FILE *out)
{
	fputs("Usage: luge COMMAND [FLAGS] [OPERANDS]\n\n"
	      "Traces the function calls of programs built with the flags of luge cflags.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < LUGE_COUNT_OF(commands); i++)
		fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nRun luge COMMAND --help for its flags, and luge --version for the version.\n",
	      out);
}

static const struct luge_command *find_command(const char *name)
{
	const struct luge_command *nearest = commands[0];
	struct luge_span typed = luge_span_of(name);

	for (size_t i = 0; i < LUGE_COUNT_OF(commands); i++) {
		if (!strcmp(name, commands[i]->name))
			return commands[i];
		if (luge_span_distance(typed, commands[i]->name) <
		    luge_span_distance(typed, nearest->name))
			nearest = commands[i];
	}
	luge_fail(LUGE_EXIT_USAGE, "there is no command '%s'; did you mean %s? (see luge --help)",
		  name, nearest->name);
}

static int dispatch(int argc, char **argv)
{
	const struct luge_command *command;
	char help[] = "--help";

	if (argc < 2) {
		print_usage(stderr);
		return LUGE_EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("luge " LUGE_VERSION);
		return 0;
	}
	if (!strcmp(argv[1], "--describe")) {
		luge_describe_all(commands, LUGE_COUNT_OF(commands));
		return 0;
	}
	if (!strcmp(argv[1], "help") && argc > 2 && strcmp(argv[2], "help") != 0) {
		command = find_command(argv[2]);
		return command->run(command, 2, (char *[]){argv[2], help, NULL});
	}
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], help) || !strcmp(argv[1], "-h")) {
		print_usage(stdout);
		return 0;
	}
	command = find_command(argv[1]);
	return command->run(command, argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	int status;

	/* For the width of characters. Output is UTF-8 in any locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
	setvbuf(stderr, NULL, _IOLBF, 0);
	status = dispatch(argc, argv);
	/* A closed pipe, as after `| head`, is no failure. */
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		luge_fail(LUGE_EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
	return status;
}
