/*
 * The modules and functions as LLVM's runtime would number them. Callers are on the agent stack,
 * and hold the registry's lock.
 */
#pragma once

#include "modules/module.h"

/* Numbers the library whose sled map is here. Those that never ask come after those that have. */
void luge_xray_object_register(const void *sled_map);

/* The executable is object 0. The numbers of those that are unloaded are not used again. */
uint32_t luge_xray_object_count(void);

struct luge_xray_object {
	struct luge_module *module;
	const struct luge_image *image;
	uint32_t function_count;
	const uint32_t *indexes; /* in the module's table, for each function id from 1 */
};

/* Returns whether the object is loaded, and has therefore been visited. */
bool luge_xray_object_visit(int32_t number,
			    void (*visit)(const struct luge_xray_object *object, void *context),
			    void *context);

/* Ids count from 1. Returns NULL if there is no such function. */
struct luge_function *luge_xray_object_function(const struct luge_xray_object *object, int32_t id);
