/* A draft is a file written under a temporary name or none, so that nobody sees it incomplete. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct luge_draft {
	const char *path; /* NULL for a file that was opened with O_TMPFILE */
	int fd;           /* the descriptor of an O_TMPFILE file */
};

/* These return 0 or a negative errno value. The draft may keep its own name too. */

/* Gives a finished draft a name. It replaces nothing, and returns -EEXIST instead. */
int luge_draft_name_exactly(struct luge_draft draft, const char *path);

/* As luge_draft_name_exactly(), but numbers the name if it is taken. `path` gets the result. */
int luge_draft_name(struct luge_draft draft, const char *wanted, char path[PATH_MAX]);
