/* Undoes pack.h. The input is untrusted. */
#pragma once

#include "format/columns.h"

struct luge_unpacker;

/* Returns NULL when out of memory. */
struct luge_unpacker *luge_unpacker_create(void);
void luge_unpacker_destroy(struct luge_unpacker *unpacker);

/* Consumes one block. Returns 0, or -EBADMSG if it is malformed or exceeds the capacity. */
int luge_unpacker_block(struct luge_unpacker *unpacker, struct luge_input *input, void *out,
			size_t capacity, size_t *bytes);

/* Passes over the columns of a chunk. */
void luge_skip_columns(struct luge_input *input);

/* Consumes the columns of exactly `count` slots. Returns 0 or -EBADMSG. */
int luge_unpacker_slots(struct luge_unpacker *unpacker, struct luge_input *input,
			struct luge_slot *slots, size_t count);
