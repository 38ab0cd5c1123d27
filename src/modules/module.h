/* One load of an instrumented object. The registry's lock guards it. */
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

/* A canary for any four bytes of code that the agent has changed. */
static inline struct luge_canary luge_canary_of_word(const uint8_t *word)
{
	const uint8_t *code = word - sizeof(uint32_t);

	return (struct luge_canary){code, luge_canary_read(code)};
}

static inline bool luge_canary_is_intact(struct luge_canary canary)
{
	return !canary.code || luge_canary_read(canary.code) == canary.word;
}

struct luge_module {
	const char *path; /* NULL for an object that has no sleds */
	/* Its symbols are in `names` if the filters can change, and otherwise NULL. */
	struct luge_functions table;
	const void *sled_map; /* where that is in memory */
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
