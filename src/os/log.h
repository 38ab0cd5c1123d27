/* The agent's messages. Safe in a signal handler; errno is kept, and no SIGPIPE is raised. */
#pragma once

#include "base/macros.h"

/* In the order of the keywords of LUGE_LOG. */
enum luge_log_level {
	LUGE_LOG_QUIET,
	LUGE_LOG_WARN,
	LUGE_LOG_INFO,
	LUGE_LOG_DEBUG,
};

/* Messages go to the descriptor, and are dropped if it later names another file. */
void luge_log_init(int fd);
void luge_log_set_level(enum luge_log_level level);

void luge_log(enum luge_log_level level, const char *format, ...) LUGE_PRINTF(2, 3);
