/* Where LUGE_OUTPUT says that a process's trace goes. Callers are on the agent stack. */
#pragma once

#include "format/layout.h"

/* For a shared file, before the first trace is opened. */
void luge_destination_set_build_hash(uint64_t hash);

/*
 * Opens the sink, and the trace in it. Returns the trace's name, which lasts as long as it does;
 * or NULL, after saying why the process runs untraced.
 */
const char *luge_destination_open(const struct luge_process_record *process, bool is_child);

/* The path of the open trace, unless that goes to a socket. */
const char *luge_destination_path(void);

/* The chunk that the open trace begins with. */
const struct luge_chunk *luge_destination_process_chunk(void);

/* Files that come from the command, and go to it, in place of those that LUGE_OUTPUT names. */
struct luge_given_destination {
	int *fd; /* of the trace; it becomes -1 when that is taken over */
	const char *path;
	/* Returns 0 or a negative errno value. The descriptor stays the caller's. */
	int (*take_snapshot)(int fd, uint32_t number);
};

/* Call before the first trace is opened. Forked children then get none. */
void luge_destination_give(struct luge_given_destination destination);
/* Or NULL. */
const struct luge_given_destination *luge_destination_given(void);
