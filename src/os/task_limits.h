/* The limits on the number of threads and processes: RLIMIT_NPROC, and the pids controller. */
#pragma once

#include <stdint.h>

/*
 * The name of a limit that leaves room for fewer than this many more tasks, or NULL. It cannot see
 * tasks and cgroups outside the process's namespaces.
 */
const char *luge_task_limit_within(uint64_t tasks);
