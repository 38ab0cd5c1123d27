/* Keeping sleds on for the observer: see patch/observer.h. Callers are as in loading.h. */
#pragma once

#include "modules/module.h"

/* Holds the sleds of the functions that have `is_held`, and no others. Returns 0 or -errno. */
int luge_holding_refresh(struct luge_module *module, const struct luge_image *image);
/* The same for a module that has been yielded, where the caller has opened the guard. */
void luge_holding_write(struct luge_module *module, const struct luge_image *image);
