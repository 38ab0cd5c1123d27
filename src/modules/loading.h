/*
 * A module's life: its ids, its record in the trace, and its first patches. Callers are on the
 * agent stack, under the registry's lock, and in a dl_iterate_phdr() callback, so that the object
 * cannot be unmapped.
 */
#pragma once

#include "modules/module.h"

/*
 * Takes the table over, filters it, describes the module in the trace, and then patches it. The
 * path must outlive the module.
 */
void luge_module_adopt(struct luge_module *module, const char *path, const struct luge_image *image,
		       struct luge_functions *table);

/* The enum luge_interest bits of a function id. It takes no lock. */
unsigned luge_interest_in(uint32_t function);

/* Brings those up to date with the module's functions. */
void luge_module_publish_interests(const struct luge_module *module);

/*
 * Keeps on all the sleds of the functions that have `is_held`, whatever the mode, the filters and
 * the recording ask for, and lets go of the others. Returns 0 or a negative errno value.
 */
int luge_module_hold(struct luge_module *module, const struct luge_image *image);

/* For an object that is gone. */
void luge_module_forget(struct luge_module *module);

/* Whether unprotecting code up to this address is how LLVM's runtime begins to patch the module. */
bool luge_module_is_wanted_by_llvm(const struct luge_module *module, const struct luge_image *image,
				   uintptr_t end);

/* Unpatches the module for good, and says so. Its event sleds are yet to be restored. */
void luge_module_yield(struct luge_module *module, const char *path,
		       const struct luge_image *image);
