#include "modules/objects.h"

#include <string.h>

#include "base/map.h"
#include "modules/loading.h"
#include "modules/scanned.h"
#include "os/peek.h"
#include "record/feature.h"
#include "record/process.h"

static struct luge_allocator *allocator;
static struct luge_known_object *objects;
static struct luge_known_object *last_found;
static unsigned long long pruned_subs;

void luge_objects_init(struct luge_allocator *from)
{
	allocator = from;
}

struct luge_known_object *luge_objects_find(const struct dl_phdr_info *info)
{
	/* Lookups come in the list's order, so the first guess is nearly always right. */
	struct luge_known_object *object = last_found ? last_found->next : NULL;

	if (!object || object->segments != info->dlpi_phdr) {
		for (object = objects; object && object->segments != info->dlpi_phdr;)
			object = object->next;
	}
	last_found = object;
	return object;
}

bool luge_object_is_same(const struct luge_known_object *object, const struct dl_phdr_info *info)
{
	struct luge_image image = luge_image_of_loaded(info);

	return object->segments == info->dlpi_phdr && object->load_bias == info->dlpi_addr &&
	       !strcmp(object->name, info->dlpi_name) &&
	       object->fingerprint == luge_image_fingerprint(&image);
}

static uint64_t hash_segments(const struct dl_phdr_info *info)
{
	return luge_hash_bytes(0, info->dlpi_phdr, info->dlpi_phnum * sizeof(*info->dlpi_phdr));
}

struct luge_canary luge_object_canary(const struct luge_known_object *object)
{
	return object->module.canary.code ? object->module.canary : object->canary;
}

bool luge_object_is_current(const struct luge_known_object *object, const struct dl_phdr_info *info)
{
	return luge_object_is_same(object, info) &&
	       luge_canary_is_intact(luge_object_canary(object));
}

struct luge_known_object *luge_objects_find_instrumented(const struct dl_phdr_info *info)
{
	struct luge_known_object *object = luge_objects_find(info);

	return object && object->path && luge_is_readable((uintptr_t)info->dlpi_phdr) &&
			       luge_object_is_current(object, info)
		       ? object
		       : NULL;
}

bool luge_object_has_its_segments(const struct luge_known_object *object,
				  const struct dl_phdr_info *info)
{
	return luge_is_readable((uintptr_t)info->dlpi_phdr) &&
	       luge_is_readable((uintptr_t)(info->dlpi_phdr + info->dlpi_phnum) - 1) &&
	       hash_segments(info) == object->segments_hash;
}

struct luge_known_object *luge_object_create(const struct dl_phdr_info *info)
{
	struct luge_image image = luge_image_of_loaded(info);
	size_t name_bytes = strlen(info->dlpi_name) + 1;
	struct luge_known_object *object = luge_allocate(allocator, sizeof(*object) + name_bytes);

	if (!object)
		return NULL;
	object->segments = info->dlpi_phdr;
	object->segment_count = info->dlpi_phnum;
	object->segments_hash = hash_segments(info);
	object->load_bias = info->dlpi_addr;
	object->fingerprint = luge_image_fingerprint(&image);
	memcpy(object->name, info->dlpi_name, name_bytes);
	return object;
}

void luge_object_destroy(struct luge_known_object *object)
{
	luge_scanned_remove(object->scanned);
	luge_module_forget(&object->module);
	if (object->path)
		luge_release(allocator, object->path, strlen(object->path) + 1);
	luge_release(allocator, object, sizeof(*object) + strlen(object->name) + 1);
}

static int mark_present(struct dl_phdr_info *info, size_t size, void *context)
{
	struct luge_known_object *object = luge_objects_find(info);

	(void)size;
	(void)context;
	if (object) {
		object->is_mapped = luge_object_is_same(object, info);
		object->is_present =
			object->is_mapped && luge_canary_is_intact(luge_object_canary(object));
	}
	pruned_subs = info->dlpi_subs;
	return 0;
}

static void announce_gone(const struct luge_known_object *object)
{
	if (!luge_process_is_active())
		return;
	LUGE_EACH_FEATURE (feature, on_object_gone)
		feature->on_object_gone(object->segments);
}

void luge_objects_prune(unsigned long long subs)
{
	if (subs == pruned_subs)
		return;
	for (struct luge_known_object *object = objects; object; object = object->next)
		object->is_mapped = object->is_present = false;
	dl_iterate_phdr(mark_present, NULL);
	last_found = NULL;
	for (struct luge_known_object **link = &objects; *link;) {
		struct luge_known_object *object = *link;

		if (object->is_present) {
			link = &object->next;
			continue;
		}
		*link = object->next;
		if (!object->is_mapped)
			announce_gone(object);
		luge_object_destroy(object);
	}
}

struct luge_known_object *luge_objects_first(void)
{
	return objects;
}

void luge_objects_append(struct luge_known_object *object)
{
	struct luge_known_object **link = &objects;

	while (*link)
		link = &(*link)->next;
	*link = object;
}

void luge_objects_clear(void)
{
	while (objects) {
		struct luge_known_object *object = objects;

		objects = object->next;
		luge_object_destroy(object);
	}
	last_found = NULL;
}
