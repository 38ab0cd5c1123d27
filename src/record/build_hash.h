/* What tells one build from another, so that their counts are never added into one file. */
#pragma once

#include "elf/image.h"
#include "options/name_filter.h"

/* Call once, before the program can load anything. */
void luge_build_hash_init(void);

/* Of a loaded object that has not been patched. Without a build id, all its code is read. */
uint64_t luge_build_hash_of(const struct luge_image *image);

/* Covers the objects that the program started with, the first that has sleds, and the filters. */
uint64_t luge_build_hash_of_run(const struct luge_image *first_instrumented,
				const struct luge_name_filter *filter);
