/*
 * What a process and `luge collect` say to each other: one hello, which carries the descriptor of
 * a memory object, and one answer. docs/collecting.md is the specification.
 */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

#define LUGE_PUBLISHING_MAGIC "LUGEPUB\n"
/* The collector's default, and what a process assumes until a collector has answered it. */
#define LUGE_PUBLISHED_MAX_BYTES (256 * LUGE_MIB)

enum {
	LUGE_PUBLISHING_VERSION = 1,
};

struct luge_hello {
	char magic[8];
	uint32_t version;
	uint32_t is_complete; /* nothing more will be written to the object */
};

enum luge_admission {
	LUGE_ADMITTED,
	LUGE_REFUSED_HELLO,
	LUGE_REFUSED_VERSION,
	LUGE_REFUSED_OBJECT,
	LUGE_REFUSED_FULL,
	LUGE_REFUSED_SHARE, /* the process is at its limit of connections and objects */
};

struct luge_welcome {
	uint32_t status; /* enum luge_admission */
	uint32_t reserved;
	uint64_t max_bytes; /* the most that the collector saves of one object */
};

_Static_assert(sizeof(struct luge_hello) == 16, "part of the protocol");
_Static_assert(sizeof(struct luge_welcome) == 16, "part of the protocol");

/* The cause of a refusal, and its remedy. */
const char *luge_refusal_text(uint32_t status);

/*
 * Replaces the characters that are special in a file name, a shell or symbolizer markup. The result
 * names neither a folder, a hidden file nor a flag.
 */
void luge_object_name_clean(char *name);
