/*
 * Saves a memory object as a trace file. Each save is a process of its own, so that neither a slow
 * disk nor an object's content can hold up or end the collector.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct luge_save {
	int object;
	pid_t publisher; /* for messages; 0 if it is in a namespace that cannot be seen */
	bool is_running; /* the object may change during the copy */
	const char *folder;
	uint64_t max_bytes;
};

/* Runs in the forked process, and prints the result. */
_Noreturn void luge_save_run(const struct luge_save *save);

/* For its parent, with the status from waitpid(). Returns false if a trace was lost. */
bool luge_save_conclude(const struct luge_save *save, pid_t saver, int wait_status);
