/* The lines of /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The texts point into the line. */
struct luge_maps_line {
	const char *range;       /* "LOW-HIGH", in hexadecimal */
	const char *permissions; /* such as "r-xp" */
	uint64_t offset;
	/* There is no device: on btrfs and overlayfs, stat() and these lines disagree about it. */
	uint64_t inode;
	const char *path; /* in the process's mount namespace; it may be empty */
};

/* It changes the line. Returns false if that has too few fields. */
bool luge_maps_line_parse(char *line, struct luge_maps_line *mapping);

/* The same, but false unless it can be a trace's header: a first page, shared and writable. */
bool luge_header_mapping_parse(char *line, struct luge_maps_line *mapping);
