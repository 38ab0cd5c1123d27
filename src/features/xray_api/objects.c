#include "features/xray_api/objects.h"

#include <errno.h>
#include <sys/auxv.h>

#include "elf/relocations.h"
#include "features/xray_api/start.h"
#include "modules/registry.h"

struct walk {
	luge_xray_visitor *visit;
	void *context;
	bool awaits_registration;
};

struct search {
	int32_t number;
	luge_xray_visitor *visit;
	void *context;
	bool found;
};

static struct luge_xray_object *find(const void *sled_map)
{
	for (uint32_t number = 0; number < luge_xray_object_count; number++) {
		if (luge_xray_objects[number].sled_map == sled_map)
			return &luge_xray_objects[number];
	}
	return NULL;
}

void luge_xray_object_register(const void *sled_map)
{
	if (sled_map && !find(sled_map) && luge_xray_object_count < LUGE_XRAY_OBJECTS_MAX)
		luge_xray_objects[luge_xray_object_count++].sled_map = sled_map;
}

static void release_tables(struct luge_xray_object *object, const struct luge_functions *table)
{
	luge_bytes_release(&object->indexes);
	luge_release(table->allocator, object->is_patched, table->count * sizeof(bool));
	object->is_patched = NULL;
}

/*
 * A new id begins wherever the function differs from that of the sled before. So a folded function
 * has several, and LLVM's patch leaves the last in its sleds.
 */
static bool number_functions(struct luge_xray_object *object, const struct luge_functions *table)
{
	object->indexes = (struct luge_bytes){.allocator = table->allocator};
	for (size_t i = 0; i < table->sled_count; i++) {
		const uint32_t *index = &table->sleds[i].function;

		if (!i || *index != table->sleds[i - 1].function)
			luge_bytes_put(&object->indexes, index, sizeof(*index));
	}
	object->is_patched = luge_allocate(table->allocator, table->count * sizeof(bool));
	if (object->is_patched && !object->indexes.failed)
		object->ids = luge_allocate(table->allocator, table->count * sizeof(*object->ids));
	for (uint32_t id = 1; object->ids && id <= luge_xray_function_count(object); id++)
		object->ids[luge_xray_function_index(object, (int32_t)id)] =
			luge_xray_pack((uint32_t)(object - luge_xray_objects), id);
	return object->ids;
}

static void adopt(struct luge_xray_object *object, struct luge_module *module)
{
	if (!number_functions(object, &module->table)) {
		release_tables(object, &module->table);
		return;
	}
	memset(object->is_patched, luge_xray_start_options()->patches_at_load, module->table.count);
	object->module = module;
	object->first_function = module->first_function;
	object->id_count = (uint32_t)module->table.count;
}

static void visit_module(struct luge_module *module, const char *path,
			 const struct luge_image *image, void *context)
{
	const void *sled_map = module->sled_map;
	const struct walk *walk = context;
	struct luge_xray_object *object;

	(void)path;
	if ((uintptr_t)image->segments == getauxval(AT_PHDR))
		luge_xray_objects[0].sled_map = sled_map;
	else if (!walk->awaits_registration ||
		 (!find(sled_map) && !luge_relocations_import(image, "__xray_register_dso")))
		luge_xray_object_register(sled_map);
	object = find(sled_map);
	if (object && !object->module)
		adopt(object, module);
	if (object && object->module && walk->visit)
		walk->visit(object, image, walk->context);
}

void luge_xray_objects_each(luge_xray_visitor *visit, void *context)
{
	luge_registry_each_module(visit_module, &(struct walk){visit, context, false});
}

void luge_xray_objects_each_started(luge_xray_visitor *visit, void *context)
{
	luge_registry_each_module(visit_module, &(struct walk){visit, context, true});
}

static void visit_if_wanted(struct luge_xray_object *object, const struct luge_image *image,
			    void *context)
{
	struct search *search = context;

	if (object - luge_xray_objects != search->number)
		return;
	search->found = true;
	search->visit(object, image, search->context);
}

bool luge_xray_object_visit(int32_t number, luge_xray_visitor *visit, void *context)
{
	struct search search = {number, visit, context, false};

	luge_xray_objects_each(visit_if_wanted, &search);
	return search.found;
}

int64_t luge_xray_function_index(const struct luge_xray_object *object, int32_t id)
{
	const uint32_t *indexes = (const void *)object->indexes.data;

	if (id < 1 || (uint32_t)id > luge_xray_function_count(object))
		return -1;
	return indexes[id - 1];
}

static bool index_address(struct luge_map *sleds, const uint8_t *code, size_t index)
{
	uint32_t *value = luge_map_insert(sleds, (uintptr_t)code);

	if (value)
		*value = (uint32_t)index;
	return value;
}

int luge_xray_object_index_sleds(struct luge_xray_object *object, const struct luge_image *image)
{
	const struct luge_functions *table = &object->module->table;
	struct luge_range code = luge_image_code(image);

	if (object->code_bytes)
		return 0;
	object->sleds.allocator = table->allocator;
	for (size_t i = 0; i < table->sled_count; i++) {
		const struct luge_sled *sled = &table->sleds[i];
		uint64_t function = table->functions[sled->function].address;

		if (!index_address(&object->sleds, luge_image_code_at(image, sled->address), i) ||
		    (luge_sled_is_entry(sled->kind) &&
		     !index_address(&object->sleds, luge_image_code_at(image, function), i)))
			return -ENOMEM;
	}
	object->code_low = (uintptr_t)luge_image_code_at(image, code.address);
	object->code_bytes = (size_t)code.bytes;
	return 0;
}

void luge_xray_object_forget(const struct luge_module *module)
{
	for (uint32_t number = 0; number < luge_xray_object_count; number++) {
		struct luge_xray_object *object = &luge_xray_objects[number];

		if (object->sled_map != module->sled_map)
			continue;
		object->code_bytes = 0;
		object->sled_map = object->module = NULL;
		release_tables(object, &module->table);
		luge_map_release(&object->sleds);
	}
}
