/* Running a program as if the shell had: it gets our signals, and we get its status. */
#pragma once

#include <sys/types.h>

enum {
	LUGE_EXIT_CANNOT_RUN = 126,
	LUGE_EXIT_NOT_FOUND = 127,
};

struct luge_child {
	pid_t pid;
	int wait_status;
};

/* Returns once it has ended. Exits if it cannot be started. */
struct luge_child luge_child_run(const char *path, char *const *argv);

/* As a shell gives it: the exit status, or 128 plus the signal. */
int luge_child_status(const struct luge_child *child);
