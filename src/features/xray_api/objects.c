#include "features/xray_api/objects.h"

#include <sys/auxv.h>

#include "modules/registry.h"

enum {
	/* A packed id has eight bits for it. */
	OBJECTS_MAX = 256,
};

struct search {
	int32_t number;
	void (*visit)(const struct luge_xray_object *object, void *context);
	void *context;
	bool found;
};

static uint32_t object_count = 1;

/* Numbers the module whose map is at the address, or any if that is NULL. */
static void give_number(struct luge_module *module, const char *path,
			const struct luge_image *image, void *sled_map)
{
	(void)path;
	if (module->xray_number ||
	    (sled_map && sled_map != luge_image_code_at(image, module->table.map.address)))
		return;
	if ((uintptr_t)image->segments == getauxval(AT_PHDR))
		module->xray_number = 1;
	else if (object_count < OBJECTS_MAX)
		module->xray_number = ++object_count;
}

void luge_xray_object_register(const void *sled_map)
{
	if (sled_map)
		luge_registry_each_module(give_number, (void *)sled_map);
}

uint32_t luge_xray_object_count(void)
{
	luge_registry_each_module(give_number, NULL);
	return object_count;
}

/* A new id begins wherever the function differs from that of the sled before. */
static uint32_t number_functions(struct luge_module *module)
{
	const struct luge_functions *table = &module->table;
	struct luge_bytes *indexes = &module->xray_functions;
	bool is_done = indexes->allocator;

	indexes->allocator = table->allocator;
	for (size_t i = 0; i < table->sled_count && !is_done; i++) {
		const uint32_t *index = &table->sleds[i].function;

		if (!i || *index != table->sleds[i - 1].function)
			luge_bytes_put(indexes, index, sizeof(*index));
	}
	return (uint32_t)(indexes->size / sizeof(uint32_t));
}

static void visit_if_wanted(struct luge_module *module, const char *path,
			    const struct luge_image *image, void *context)
{
	struct search *search = context;

	give_number(module, path, image, NULL);
	if (search->number < 0 || module->xray_number != (uint32_t)search->number + 1)
		return;
	search->found = true;
	search->visit(&(struct luge_xray_object){module, image, number_functions(module)},
		      search->context);
}

bool luge_xray_object_visit(int32_t number,
			    void (*visit)(const struct luge_xray_object *object, void *context),
			    void *context)
{
	struct search search = {number, visit, context, false};

	luge_registry_each_module(visit_if_wanted, &search);
	return search.found;
}

struct luge_function *luge_xray_object_function(const struct luge_xray_object *object, int32_t id)
{
	const uint32_t *indexes = (const void *)object->module->xray_functions.data;

	if (id < 1 || (uint32_t)id > object->function_count)
		return NULL;
	return &object->module->table.functions[indexes[id - 1]];
}
