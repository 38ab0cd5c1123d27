/* Where a loaded object's functions are, by the sorted index of its unwind tables. */
#pragma once

#include "elf/image.h"

/*
 * The function, or the separate part of one, that has this link-time address. It is empty if the
 * tables name none, or are in a form that no common linker writes.
 */
struct luge_range luge_unwind_index_find(const struct luge_image *image, uint64_t address);
