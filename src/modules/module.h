/*
 * One load of an instrumented object: its ids, its record in the trace, and its patches. Callers
 * are on the agent stack, under the registry's lock, and in a dl_iterate_phdr() callback, so that
 * the object cannot be unmapped.
 */
#pragma once

#include <string.h>

#include "patch/functions.h"
#include "patch/island.h"

/* A sled whose body the agent has written. If that has changed, the object has been loaded anew. */
struct luge_canary {
	const uint8_t *code; /* NULL if there is none */
	uint32_t word;
};

/* On every architecture, these bytes are past the head and differ from the compiler's. */
static inline uint32_t luge_canary_read(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code + sizeof(word), sizeof(word));
	return word;
}

static inline bool luge_canary_is_intact(struct luge_canary canary)
{
	return !canary.code || luge_canary_read(canary.code) == canary.word;
}

struct luge_module {
	const char *path; /* NULL for an object that has no sleds */
	/* Its symbols are in `names` if the filters can change, and otherwise NULL. */
	struct luge_functions table;
	struct luge_bytes names;
	struct luge_bytes originals; /* of the event sleds that have been rewritten */
	uint32_t first_function;
	bool is_yielded;
	bool has_warned_of_stuck_sled;
	bool has_warned_of_island;
	uintptr_t code_low;
	/* NULL if the module is never to be patched, or never again. */
	const struct luge_island *island;
	struct luge_canary canary;
};

/*
 * Takes the table over, filters it, describes the module in the trace, and then patches it. The
 * path must outlive the module.
 */
void luge_module_adopt(struct luge_module *module, const char *path, const struct luge_image *image,
		       struct luge_functions *table);

/* The enum luge_interest bits of a function id. It takes no lock. */
unsigned luge_interest_in(uint32_t function);

/* For an object that is gone. */
void luge_module_forget(struct luge_module *module);

/* Whether unprotecting code up to this address is how LLVM's runtime begins to patch the module. */
bool luge_module_is_wanted_by_llvm(const struct luge_module *module, const struct luge_image *image,
				   uintptr_t end);

/* Unpatches the module for good, and says so. Its event sleds are yet to be restored. */
void luge_module_yield(struct luge_module *module, const char *path,
		       const struct luge_image *image);
