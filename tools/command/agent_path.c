#include <stdio.h>
#include <stdlib.h>

#include "command/flags.h"
#include "lib/launch/agent.h"

static int run(const struct luge_command *command, int argc, char **argv)
{
	char *path;

	if (luge_flags_parse(command, argc, argv, NULL, NULL).count)
		luge_misuse(command, "agent-path takes no operand");
	path = luge_agent_path();
	puts(path);
	free(path);
	return 0;
}

const struct luge_command luge_agent_path_command = {
	.name = "agent-path",
	.summary = "print the path of libluge.so",
	.operands = "",
	.description = "Prints the path of the agent, for LD_PRELOAD=$(luge agent-path) PROGRAM.",
	.run = run,
};
