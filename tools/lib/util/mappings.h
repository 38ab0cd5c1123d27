/* The lines of /proc/PID/maps that can be a trace's header. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The texts point into the line. */
struct luge_header_mapping {
	const char *range;
	/* There is no device: on btrfs and overlayfs, stat() and these lines disagree about it. */
	ino_t inode;
	const char *path; /* in the process's mount namespace */
};

/* Returns whether the line, which it changes, is of a file's first page, shared and writable. */
bool luge_header_mapping_parse(char *line, struct luge_header_mapping *mapping);
