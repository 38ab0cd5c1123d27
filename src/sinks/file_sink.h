/* A sink that is a file, kept open in a program that may close or reuse any descriptor. */
#pragma once

#include <limits.h>

#include "os/system.h"
#include "sinks/sink.h"

struct luge_file_sink {
	struct luge_sink sink;
	int fd;
	bool is_locked; /* the lock belongs to the descriptor, so reopening would lose it */
	struct luge_file_identity identity;
	char path[PATH_MAX];
};

/* The arguments for creating a file sink. */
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

/* As luge_file_sink_create(), but opens an existing regular file of the same user unchanged. */
int luge_file_sink_share(struct luge_file_sink *file, const struct luge_file_plan *plan);

/* Takes over a file that is open already. The path need not lead to it. */
void luge_file_sink_adopt(struct luge_file_sink *file, int fd, const char *path);

/* Checks that the descriptor is still the file's, and that the file may grow to this size. */
int luge_file_sink_prepare(struct luge_file_sink *file, uint64_t bytes);

/*
 * For a thread that runs beside the program: it waits a little before it reopens a file. Opening
 * takes the lowest free descriptor for a moment, and a program that has just closed them all counts
 * on getting 0, 1 and 2 next.
 */
void luge_file_sink_delay_reopening(void);
