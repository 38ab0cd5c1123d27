/* A byte for each function id, which takes memory only around the ids that are set. */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"
#include "format/slot.h"

#define LUGE_IDS_PER_BLOCK (UINT32_C(1) << 16)

/* Zero it to begin. */
struct luge_id_table {
	uint8_t *_Atomic blocks[LUGE_FUNCTION_ID_LIMIT / LUGE_IDS_PER_BLOCK];
};

/*
 * The caller holds the registry's lock. If the function is patched, other threads see the old byte
 * or the new. Out of memory, it stops the recording.
 */
void luge_id_table_set(struct luge_id_table *table, uint32_t function, uint8_t value);

/* It takes no lock, and scalar code may call it. */
static inline uint8_t luge_id_table_get(const struct luge_id_table *table, uint32_t function)
{
	const uint8_t *block = table->blocks[function / LUGE_IDS_PER_BLOCK];

	return block ? block[function % LUGE_IDS_PER_BLOCK] : 0;
}
