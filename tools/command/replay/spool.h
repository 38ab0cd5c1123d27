/* Text that several writers make at once, kept in one temporary file to be printed in turn. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "lib/util/array.h"

struct luge_spool_block {
	uint64_t offset;
	size_t bytes;
};

/* Zero it to begin. */
struct luge_spool {
	FILE *file;
	uint64_t bytes;
};

struct luge_spooled_text {
	struct luge_spool *spool;
	LUGE_ARRAY(struct luge_spool_block) blocks;
};

/* All of these exit if the temporary file fails. */

/* Returns a stream that adds to the text, which must not be moved. The caller closes it. */
FILE *luge_spool_open(struct luge_spool *spool, struct luge_spooled_text *text);
/* Prints and releases a text whose stream is closed. */
void luge_spool_print(struct luge_spooled_text *text, FILE *out);
void luge_spool_release(struct luge_spool *spool);
