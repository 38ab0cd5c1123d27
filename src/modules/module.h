/*
 * One load of an instrumented object: its ids, its record in the trace, and its patches. Callers
 * are inside a job, under the registry's lock, and in a dl_iterate_phdr() callback, so that the
 * object cannot be unmapped.
 */
#pragma once

#include "format/pack.h"
#include "modules/functions.h"

struct luge_module {
	struct luge_range map;
	uintptr_t code_low;
	uint32_t first_function;
	uint32_t function_count;
	/* One of the patched sleds. If it is idle again, the object has been loaded anew. */
	const uint8_t *witness;
	enum luge_sled_kind witness_kind;
};

/* Filters the table, describes the module in the trace, and then patches it. */
void luge_module_adopt(struct luge_module *module, const char *path, const struct luge_image *image,
		       struct luge_functions *table, struct luge_packer *packer);

/* For an object that still looks the same: whether it is the same load. */
bool luge_module_is_current(const struct luge_module *module);

/* For an object that is gone. */
void luge_module_forget(const struct luge_module *module);

/* Whether unprotecting code up to this address is how LLVM's runtime begins to patch the module. */
bool luge_module_is_wanted_by_llvm(const struct luge_module *module, const struct luge_image *image,
				   uintptr_t end);

/* Unpatches the module for good, and says so. */
void luge_module_yield(struct luge_module *module, const char *path,
		       const struct luge_image *image);
