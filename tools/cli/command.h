/* A subcommand. Each is one file in commands/, and one entry in main.c. */
#pragma once

#include <stdbool.h>

struct luge_command {
	const char *name;
	const char *summary;
	const char *operands; /* as the usage line shows them */
	const char *description;
	bool runs_program; /* flags end at the first operand */
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(const struct luge_command *command, int argc, char **argv);
};
