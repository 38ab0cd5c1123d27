/* Whether the program that an exec is about to run would load the agent. */
#pragma once

#include <stdbool.h>

/* As execveat() takes it, or execvp(). */
struct luge_executable {
	int folder;
	const char *path;
	bool is_searched; /* along PATH, and run by the shell if it has no known format */
};

enum luge_executable_kind {
	LUGE_EXECUTABLE_LOADS_AGENT, /* it, or its interpreter, has this process's loader */
	LUGE_EXECUTABLE_NO_PRELOAD,  /* static or privileged, or no program at all */
	LUGE_EXECUTABLE_OTHER_LOADER,
	LUGE_EXECUTABLE_UNREADABLE,
	LUGE_EXECUTABLE_MISSING,
};

void luge_executable_init(void);

/* It is async-signal-safe, and writes only to its stack, so a vfork child may call it. */
enum luge_executable_kind luge_executable_examine(const struct luge_executable *executable);
