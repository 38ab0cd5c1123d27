/* A file is written under another name or none, so that nobody sees half of it. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct luge_draft {
	const char *path; /* NULL for a file that was opened with O_TMPFILE */
	int fd;           /* of such a file */
};

/* These return 0 or a negative errno value. The draft may keep its own name too. */

/* Gives a finished draft a name. It replaces nothing, and returns -EEXIST instead. */
int luge_draft_name_exactly(struct luge_draft draft, const char *path);

/* The same, but if the wanted name is taken it finds a numbered one. `path` gets the result. */
int luge_draft_name(struct luge_draft draft, const char *wanted, char path[PATH_MAX]);
