/* A sink that is a file, kept open in a program that may close or reuse any descriptor. */
#pragma once

#include <limits.h>

#include "os/system.h"
#include "sinks/sink.h"

struct luge_file_sink {
	struct luge_sink sink;
	int fd;
	bool is_locked; /* the lock goes with the descriptor, so another will not do */
	struct luge_file_identity identity;
	char path[PATH_MAX];
};

/* How a file sink comes to be. */
struct luge_file_plan {
	const char *path; /* absolute */
	bool make_folders;
	/* The file has these first bytes by the time that it has a name, wherever the process dies.
	 */
	const void *content;
	size_t content_bytes;
};

/*
 * Creates a new file at the path, or, if that name is taken, at a numbered one. It never follows a
 * link there, and never replaces anything. Returns 0 or a negative errno value.
 */
int luge_file_sink_create(struct luge_file_sink *file, const struct luge_file_plan *plan);

/* The same, but a regular file of the same user that is already there is opened, as it is. */
int luge_file_sink_share(struct luge_file_sink *file, const struct luge_file_plan *plan);

/* Checks that the descriptor is still the file's, and that the file may grow to this size. */
int luge_file_sink_prepare(struct luge_file_sink *file, uint64_t bytes);
