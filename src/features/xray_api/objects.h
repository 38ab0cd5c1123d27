/*
 * The modules and functions as LLVM's runtime would number them. Unless noted, callers are on the
 * agent stack, and hold the registry's lock.
 */
#pragma once

#include <stdatomic.h>

#include "base/map.h"
#include "format/xray_layout.h"
#include "modules/module.h"

enum {
	/* A packed id has eight bits for it. */
	LUGE_XRAY_OBJECTS_MAX = 256,
};

/* The number of one that is unloaded is not used again. */
struct luge_xray_object {
	const void *sled_map;       /* NULL once it is unloaded */
	struct luge_module *module; /* NULL then too, and until the agent has met it */
	struct luge_bytes indexes;  /* in the module's table, for each of LLVM's function ids */
	bool *is_patched; /* by index: whether LLVM's runtime would have the function patched */

	/* These outlast the module, since its slots do. */
	uint32_t *ids; /* by index: the packed id */
	uint32_t first_function;
	_Atomic uint32_t id_count; /* stored after those two */

	/* For the trampolines: see luge_xray_object_index_sleds(). */
	struct luge_map sleds; /* from the address of a sled or a function to the sled's index */
	uintptr_t code_low;
	_Atomic size_t code_bytes; /* stored after those two */
};

/* By number. The executable is object 0. */
extern LUGE_HIDDEN struct luge_xray_object luge_xray_objects[LUGE_XRAY_OBJECTS_MAX];
extern LUGE_HIDDEN _Atomic uint32_t luge_xray_object_count;

/* Gives the next number to the library whose sled map is here. It needs only the lock. */
void luge_xray_object_register(const void *sled_map);

typedef void luge_xray_visitor(struct luge_xray_object *object, const struct luge_image *image,
			       void *context);

/* Visits the loaded objects, and numbers those that have not registered. The visitor may be NULL.
 */
void luge_xray_objects_each(luge_xray_visitor *visit, void *context);
/* The same, but it leaves out a library that has yet to register itself. */
void luge_xray_objects_each_started(luge_xray_visitor *visit, void *context);

/* Returns whether the object is loaded, and has therefore been visited. */
bool luge_xray_object_visit(int32_t number, luge_xray_visitor *visit, void *context);

static inline uint32_t luge_xray_function_count(const struct luge_xray_object *object)
{
	return (uint32_t)(object->indexes.size / sizeof(uint32_t));
}

/* The index in the module's table for one of LLVM's ids, which count from 1; or -1. */
int64_t luge_xray_function_index(const struct luge_xray_object *object, int32_t id);

/* Lets luge_xray_sled_at() find its sleds. Returns 0 or -ENOMEM. */
int luge_xray_object_index_sleds(struct luge_xray_object *object, const struct luge_image *image);

void luge_xray_object_forget(const struct luge_module *module);

/* These two take no lock, and are scalar code. */

/* The sled at an address, or the entry sled of the function there, with its packed id; or NULL. */
const struct luge_sled *luge_xray_sled_at(const uint8_t *code, uint32_t *id);
/* The packed id for the id in a slot, or 0 if it has none. */
uint32_t luge_xray_id_of(uint32_t function);
