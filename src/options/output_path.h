/* The pattern in LUGE_OUTPUT. These allocate nothing, so a forked child may use them anywhere. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "base/bytes.h"
#include "base/text.h"

#define LUGE_DEFAULT_OUTPUT "%e.%p.luge"
/* What %{NAME} gives for a variable that is not set, or is empty. */
#define LUGE_OUTPUT_UNSET "unset"

struct luge_output_facts {
	const char *folder; /* the base of a relative pattern */
	const char *program;
	const char *host;
	uint32_t pid;
	uint64_t start_unix_seconds;
	uint64_t build_hash;
	struct luge_input variables; /* terminated "NAME=value" entries, for %{NAME} */
};

/* Returns 0, or -EINVAL with what is accepted as the problem. */
int luge_output_check(const char *pattern, struct luge_problem *problem);

/* The pattern of the path in "unix:PATH", or NULL if it names a file. */
const char *luge_output_socket(const char *pattern);

/* Whether it has %m, with which the runs of one build add into one file. */
bool luge_output_is_shared(const char *pattern);

/* Consumes a sound pattern into its next %{NAME}. The name is empty if there is none. */
struct luge_span luge_output_next_variable(const char **pattern);

/* A pattern that ends in a slash gets the default name. Returns 0 or -ENAMETOOLONG. */
int luge_output_expand(const char *pattern, const struct luge_output_facts *facts,
		       char path[PATH_MAX]);

/* Makes "a.luge" into "a.1.luge", and "a" into "a.1". Returns 0 or -ENAMETOOLONG. */
int luge_output_number(const char *path, unsigned number, char numbered[PATH_MAX]);

/* The length of the path without its ".luge". */
size_t luge_output_stem_length(const char *path);
