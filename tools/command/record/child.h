/* Running a program as if the shell had: it gets our signals, and we get its status. */
#pragma once

#include <sys/types.h>

enum {
	LUGE_EXIT_CANNOT_RUN = 126,
	LUGE_EXIT_NOT_FOUND = 127,
	LUGE_EXIT_SIGNALLED = 128, /* plus the signal */
};

struct luge_child {
	pid_t pid;
	int wait_status;
	int interruption; /* a signal such as SIGINT that asked us to stop meanwhile, or 0 */
};

/* Returns once it has ended, with our signals still blocked. Exits if it cannot be started. */
struct luge_child luge_child_run(const char *path, char *const *argv);

/* A signal that has asked us to stop since the latest child ended, or 0. */
int luge_child_pending_interruption(void);

/* As a shell gives it: the exit status, or 128 plus the signal. */
int luge_child_status(const struct luge_child *child);
