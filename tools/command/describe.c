#include "command/describe.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command/flags.h"
#include "lib/util/fail.h"
#include "options/settings.h"

/* A field that is NULL is left empty. */
static void print_record(const char *const *fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (const char *at = fields[i]; at && *at; at++)
			putchar(*at == '\n' || *at == '\t' ? ' ' : *at);
		putchar(i + 1 < count ? '\t' : '\n');
	}
}

static void describe_flag(const struct luge_command *command, const struct luge_flag *flag)
{
	const char letter[] = {flag->letter, '\0'};
	const char *rule = luge_flag_value_is_optional(flag) ? "optional" : "required";
	const char *fields[] = {"flag",    command->name, flag->name,
				letter,    flag->value,   flag->value ? rule : "none",
				flag->help};

	print_record(fields, LUGE_COUNT_OF(fields));
}

static void describe_command(const struct luge_command *command, const struct luge_flag *flags,
			     size_t flag_count)
{
	printf("command\t%s\t%s\t%s\n", command->name, command->operands,
	       command->runs_program ? "flags-first" : "flags-anywhere");
	for (const char *line = command->description; *line;) {
		int length = (int)strcspn(line, "\n");

		printf("text\t%s\t%.*s\n", command->name, length, line);
		line += length + (line[length] == '\n');
	}
	for (size_t i = 0; i < flag_count; i++)
		describe_flag(command, &flags[i]);
}

/*
 * A command builds its flag table as it runs, and exits once it has printed it. So run it in a
 * child.
 */
static void describe_in_child(const struct luge_command *command)
{
	struct luge_command described = *command;
	char *argv[] = {(char *)command->name, NULL};
	int status;
	pid_t child;

	described.describe = describe_command;
	fflush(stdout);
	child = fork();
	if (!child)
		exit(command->run(&described, 1, argv));
	if (child < 0 || waitpid(child, &status, 0) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "cannot describe luge %s: %s", command->name,
			  strerror(errno));
	/* The child has printed the error, or standard output is a closed pipe. */
	if (status)
		exit(LUGE_EXIT_FAILURE);
}

void luge_describe_all(const struct luge_command *const *commands, size_t count)
{
	/* If the caller ignores the signal, waitpid() would find no child. */
	signal(SIGCHLD, SIG_DFL);
	puts("version\t" LUGE_VERSION);
	for (size_t i = 0; i < count; i++)
		describe_in_child(commands[i]);
	for (const struct luge_option *option = luge_options; option->variable; option++) {
		const char *fields[] = {"variable", option->variable, option->value,
					option->default_text, option->help};

		print_record(fields, LUGE_COUNT_OF(fields));
	}
}
