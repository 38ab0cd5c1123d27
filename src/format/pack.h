/* Compresses slots and names. It neither allocates nor locks, so the slow path may run it. */
#pragma once

#include "format/columns.h"

/* The most that luge_packer_block() writes for this many bytes. */
#define LUGE_BLOCK_BOUND(bytes) ((bytes) + 1 + 2 * (size_t)LUGE_VARINT_MAX_BYTES)
/* The most that luge_packer_finish() writes. */
#define LUGE_PACKED_MAX_BYTES \
	(sizeof(struct luge_columns) + LUGE_COLUMN_COUNT * LUGE_BLOCK_BOUND(0))

struct luge_packer;

size_t luge_packer_bytes(void);
/* Builds a packer in luge_packer_bytes() of aligned memory. There is nothing to free. */
struct luge_packer *luge_packer_init(void *memory);

void luge_packer_begin(struct luge_packer *packer);
/* At most LUGE_CHUNK_MAX_SLOTS in all, between begin and finish. */
void luge_packer_add(struct luge_packer *packer, const struct luge_slot *slots, size_t count);
/* How many of the slots so far are entries, of other than library calls. */
size_t luge_packer_entry_count(const struct luge_packer *packer);
/* Returns the end of what it wrote. */
uint8_t *luge_packer_finish(struct luge_packer *packer, uint8_t *out);

/* Writes any bytes as one block, compressed if that makes them smaller. Returns the end. */
uint8_t *luge_packer_block(struct luge_packer *packer, uint8_t *out, const void *data,
			   size_t bytes);
