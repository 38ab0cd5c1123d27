/*
 * Lists the files below a folder. Not with fts(3): on a 32-bit machine, glibc's takes a folder for
 * empty if an inode number or an offset in it needs 64 bits.
 */
#pragma once

#include <stdbool.h>

struct luge_folder_entry {
	const char *path;
	const char *name;
	bool is_root; /* the path that was given is not a folder */
	int error;    /* a negative errno value, for a folder that cannot be read */
};

struct luge_folder_visitor {
	/* A result other than 0 ends the walk. */
	int (*visit)(void *context, const struct luge_folder_entry *entry);
	void *context;
	bool follows_links; /* to folders; the root's is always followed */
};

/* Visits all but the readable folders, in the order of their names. Returns the last result. */
int luge_folder_walk(const char *root, const struct luge_folder_visitor *visitor);
