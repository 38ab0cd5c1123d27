/*
 * Finding the loaded object at an address, with no lock, during a walk. Where the loader cannot, a
 * table stands in for it, which has the objects that the agent has scanned.
 */
#pragma once

#include "os/loader.h"

/* Returns false if no object has the address. */
bool luge_finder_find(uintptr_t address, struct luge_loaded_object *object);

/* The object whose first page is mapped here. It has no segments if that has no ELF header. */
struct luge_image luge_finder_image(uintptr_t start);

/* These two keep the table, under the registry's lock. The first returns false if it is full. */
bool luge_finder_add(const struct luge_image *image);
void luge_finder_remove(const void *segments);
