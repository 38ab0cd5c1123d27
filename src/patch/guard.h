/* Makes an object's code writable for a while. It stays executable throughout. */
#pragma once

#include "elf/image.h"
#include "os/mappings.h"

struct luge_guard {
	size_t count;
	struct luge_mapping mappings[256];
};

/* Returns 0, or a negative errno value with every page as it was. */
int luge_guard_open(struct luge_guard *guard, const struct luge_image *image);

/* Restores each page's previous protection. */
void luge_guard_close(struct luge_guard *guard);
