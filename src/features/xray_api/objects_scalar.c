#include "features/xray_api/objects.h"

struct luge_xray_object luge_xray_objects[LUGE_XRAY_OBJECTS_MAX];
_Atomic uint32_t luge_xray_object_count = 1;

/* The code is running or about to, so its object cannot be forgotten meanwhile. */
const struct luge_sled *luge_xray_sled_at(const uint8_t *code, uint32_t *id)
{
	for (uint32_t number = 0, count = luge_xray_object_count; number < count; number++) {
		const struct luge_xray_object *object = &luge_xray_objects[number];
		size_t code_bytes = object->code_bytes;
		const struct luge_sled *sled;
		const uint32_t *index;

		if (!code_bytes || (uintptr_t)code - object->code_low >= code_bytes)
			continue;
		index = luge_map_find(&object->sleds, (uintptr_t)code);
		if (!index)
			return NULL;
		sled = &object->module->table.sleds[*index];
		*id = object->ids[sled->function];
		return sled;
	}
	return NULL;
}

/* A library that is loaded again has the same ids in the trace, and its latest number counts. */
uint32_t luge_xray_id_of(uint32_t function)
{
	for (uint32_t number = luge_xray_object_count; number--;) {
		const struct luge_xray_object *object = &luge_xray_objects[number];
		uint32_t count = object->id_count;

		if (count && function - object->first_function < count)
			return object->ids[function - object->first_function];
	}
	return 0;
}
