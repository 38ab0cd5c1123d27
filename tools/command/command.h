/* A subcommand. Each is NAME.c or a folder NAME/ here, and one entry in main.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct luge_flag;

struct luge_command {
	const char *name;
	const char *summary;
	const char *operands; /* as the usage line shows them */
	const char *description;
	bool runs_program; /* flags end at the first operand */
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(const struct luge_command *command, int argc, char **argv);
	/*
	 * NULL except in describe.c's copy, where luge_flags_parse() calls it with every flag, and
	 * exits.
	 */
	void (*describe)(const struct luge_command *command, const struct luge_flag *flags,
			 size_t flag_count);
};
