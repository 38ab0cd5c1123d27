/* Which functions LUGE_SNAPSHOT_ON names. watched.c is built without vector instructions. */
#pragma once

#include "options/triggers.h"
#include "patch/functions.h"

/*
 * Sets LUGE_DETAIL_WATCHED on the functions that a trigger names, and on those that they jump
 * to directly, whose exits are theirs too. The caller holds the registry's lock, and no sled of the
 * table is patched yet.
 */
void luge_watched_mark(struct luge_functions *table, uint32_t first_function, const char *path,
		       const struct luge_image *image);

/* The trigger that names the function, or NULL. */
const struct luge_trigger *luge_watched_trigger(uint32_t function);

/* Counts starts and stops. An exit says nothing of an entry from before one. */
void luge_watched_note_switch(void);
uint32_t luge_watched_change_count(void);
