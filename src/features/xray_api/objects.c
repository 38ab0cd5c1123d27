#include "features/xray_api/objects.h"

#include <sys/auxv.h>

#include "modules/registry.h"
#include "record/feature.h"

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

/* By object number. */
static struct {
	const struct luge_module *module; /* NULL if it is not loaded */
	struct luge_bytes indexes; /* in the module's table, for each of LLVM's function ids */
} objects[OBJECTS_MAX];
static uint32_t object_count = 1;

/* Returns -1 if the module has none. */
static int32_t number_of(const struct luge_module *module)
{
	int32_t number = (int32_t)object_count - 1;

	while (number >= 0 && objects[number].module != module)
		number--;
	return number;
}

/* Numbers the module whose map is at the address, or any if that is NULL. */
static void give_number(struct luge_module *module, const char *path,
			const struct luge_image *image, void *sled_map)
{
	(void)path;
	if (number_of(module) >= 0 ||
	    (sled_map && sled_map != luge_image_code_at(image, module->table.map.address)))
		return;
	if ((uintptr_t)image->segments == getauxval(AT_PHDR))
		objects[0].module = module;
	else if (object_count < OBJECTS_MAX)
		objects[object_count++].module = module;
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
static uint32_t number_functions(const struct luge_module *module, struct luge_bytes *indexes)
{
	const struct luge_functions *table = &module->table;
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
	struct luge_xray_object object = {.module = module, .image = image};
	struct search *search = context;
	struct luge_bytes *indexes;

	give_number(module, path, image, NULL);
	if (search->number < 0 || number_of(module) != search->number)
		return;
	search->found = true;
	indexes = &objects[search->number].indexes;
	object.function_count = number_functions(module, indexes);
	object.indexes = (const void *)indexes->data;
	search->visit(&object, search->context);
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
	if (id < 1 || (uint32_t)id > object->function_count)
		return NULL;
	return &object->module->table.functions[object->indexes[id - 1]];
}

static void forget(const struct luge_module *module)
{
	int32_t number = number_of(module);

	if (number < 0)
		return;
	objects[number].module = NULL;
	luge_bytes_release(&objects[number].indexes);
	objects[number].indexes = (struct luge_bytes){0};
}

const struct luge_feature luge_xray_api_feature = {
	.on_unload = forget,
};
