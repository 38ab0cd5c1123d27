/* The objects that a process had loaded, which give names to the addresses in its backtraces. */
#pragma once

#include "format/layout.h"
#include "lib/util/array.h"

struct luge_object_symbol {
	uint64_t address;
	uint64_t bytes;
	const char *name;
};

struct luge_object_build {
	LUGE_ARRAY(struct luge_object_symbol) symbols;
	bool is_sorted;
};

struct luge_loaded_object {
	struct luge_object_record record;
	char *path;
};

struct luge_objects {
	LUGE_ARRAY(struct luge_loaded_object) loads; /* in the order of loading */
	LUGE_ARRAY(struct luge_object_build) builds;
	struct luge_map builds_by_key; /* to the index plus one */
	LUGE_ARRAY(char *) blocks;     /* what the symbols' names point into */
};

/*
 * Finds the build with this key, as each load has one; or adds an empty one, after which earlier
 * results may no longer be valid. Returns NULL when out of memory.
 */
struct luge_object_build *luge_objects_build(struct luge_objects *objects, uint64_t key);
void luge_objects_destroy(struct luge_objects *objects);
