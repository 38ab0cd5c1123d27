/* The table in which the compiler lists an object's sleds. */
#pragma once

#include "elf/image.h"
#include "patch/sled.h"

#define LUGE_SLED_ENTRY_BYTES (4 * sizeof(void *))

struct luge_sled_entry {
	uint64_t sled; /* link-time addresses */
	uint64_t function;
	enum luge_sled_kind kind;
	const uint8_t *code; /* the whole sled */
};

/*
 * Reads the entry at an address. Returns false if its version or kind is unknown, or it points
 * outside the object's code.
 */
bool luge_sled_map_read(const struct luge_image *image, uint64_t address,
			struct luge_sled_entry *entry);

/* Searches the object's data for the map, when no section header says where it is. */
struct luge_range luge_sled_map_search(const struct luge_image *image);
