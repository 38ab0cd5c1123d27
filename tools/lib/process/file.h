/* The trace file of a process that may still be running, held open without reading its events. */
#pragma once

#include <stdbool.h>

#include "format/layout.h"

struct luge_live_file {
	int fd;
	uint32_t pid; /* as the process knows it, in its own namespace; 0 if that is lost */
	enum luge_ending ending;
	uint16_t major;
	enum luge_mode mode;
	bool is_summed; /* `pid` is then only the first of its processes */
	uint64_t summed_processes;
};

/*
 * `access` is O_RDONLY or O_RDWR. Returns 0, -EBADMSG unless it is a regular file with a trace's
 * whole header, or another negative errno value. On success the caller closes `fd`.
 */
int luge_live_file_open(struct luge_live_file *file, const char *path, int access);
