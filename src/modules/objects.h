/* The registry's own list of loaded objects. Callers hold its lock. */
#pragma once

#include <link.h>

#include "modules/module.h"

struct luge_known_object {
	struct luge_known_object *next;
	const void *segments; /* no two loaded objects share this */
	size_t segment_count;
	uint64_t segments_hash;
	uintptr_t load_bias;
	uint64_t fingerprint;
	bool is_mapped;            /* the same file is at the same address */
	bool is_present;           /* and it is the same load of it */
	struct luge_canary canary; /* of what a feature has patched */
	struct luge_module module;
	struct luge_scanned_object *scanned;
	char *path; /* of an instrumented object */
	char name[];
};

void luge_objects_init(struct luge_allocator *from);

/* It is not in the list yet. Returns NULL when out of memory. */
struct luge_known_object *luge_object_create(const struct dl_phdr_info *info);
void luge_object_destroy(struct luge_known_object *object);

struct luge_canary luge_object_canary(const struct luge_known_object *object);
/* Whether the same file is at the same address. */
bool luge_object_is_same(const struct luge_known_object *object, const struct dl_phdr_info *info);
/* Whether it is also the same load of it. */
bool luge_object_is_current(const struct luge_known_object *object,
			    const struct dl_phdr_info *info);
/* A child has only the agent's list, where any data may have taken an unloaded object's place. */
bool luge_object_has_its_segments(const struct luge_known_object *object,
				  const struct dl_phdr_info *info);

/* The list is in the loader's order. */
struct luge_known_object *luge_objects_first(void);
void luge_objects_append(struct luge_known_object *object);
void luge_objects_clear(void);
/* Forgets what has been unloaded, even if the same file is back at the same address. `subs` is the
 * loader's count of unloads. */
void luge_objects_prune(unsigned long long subs);

/* By its address alone. Returns NULL if there is none. */
struct luge_known_object *luge_objects_find(const struct dl_phdr_info *info);
/*
 * The instrumented object, if the agent has dealt with this load of it. A signal handler that has
 * interrupted dlclose() can find one in the loader's list that is no longer mapped.
 */
struct luge_known_object *luge_objects_find_instrumented(const struct dl_phdr_info *info);
