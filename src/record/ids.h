/* Function ids. A module has a range of them, and the same one each time that it is loaded. */
#pragma once

#include "patch/functions.h"

/*
 * Sets the module's first id. Returns 1 if the process has yet to describe the module, 0 if it has,
 * or -ENOSPC. The caller is on the agent stack, and holds the registry's lock.
 */
int luge_ids_assign(const char *path, const struct luge_image *image,
		    const struct luge_functions *table, uint32_t *first_function);

/* Above every id that has been assigned. It takes no lock. */
uint32_t luge_ids_end(void);

/* Whether every id so far is the one that the shared file has for its function. */
bool luge_ids_are_claimed(void);
