/*
 * Which loads of objects a scan has dealt with, in a form that can be read with no lock. A scan
 * takes the loader's lock, which a forked child can inherit locked for ever.
 */
#pragma once

#include <link.h>

#include "modules/module.h"

/* False negatives are possible, and only cost a rescan. */
bool luge_scanned_contains(const struct link_map *loaded);

/* The rest need the registry's lock. An entry is NULL if there was no room for it. */

/* `name` is the loader's name for the object. */
struct luge_scanned_object *luge_scanned_add(const char *name, const struct luge_image *image,
					     struct luge_canary canary);
void luge_scanned_update(struct luge_scanned_object *scanned, struct luge_canary canary);
void luge_scanned_remove(struct luge_scanned_object *scanned);
