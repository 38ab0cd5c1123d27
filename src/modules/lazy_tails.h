/*
 * Tail calls through PLT entries that are not bound yet. The loader's choice among several
 * definitions depends on scopes that only it knows, so this lists them all in patch/bindings.h. The
 * loader is never asked, since a lookup could change what it later binds or unloads.
 */
#pragma once

#include "modules/module.h"

/* Callers are as in loading.h. The module's sleds are not patched yet. */
void luge_lazy_tails_list(const struct luge_module *module, const struct luge_image *image);

/* Call it when the entry sleds of a loaded object have changed. */
void luge_lazy_tails_update(const struct luge_image *image);
