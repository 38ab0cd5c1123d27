/* Numbers for typed events. As in LLVM, a type is known by the address of its name, not the text.
 */
#include "base/map.h"
#include "features/xray_api/abi.h"
#include "os/heap.h"
#include "record/registry_lock.h"
#include "record/section.h"

/* Under the registry's lock, which a forked child is sure to find free. */
static struct luge_heap heap;
static struct luge_map types;

static uint16_t type_of(const char *name)
{
	uint32_t next = (uint32_t)types.count, *type;

	if (!types.allocator)
		types.allocator = luge_heap_init(&heap);
	type = luge_map_insert(&types, (uintptr_t)name);
	if (types.count > next)
		*type = next;
	return type ? (uint16_t)*type : UINT16_MAX;
}

API(uint16_t, register_event_type, const char *name)
{
	struct luge_agent_section section;
	bool has_entered = luge_agent_enter(&section);
	uint16_t type;

	luge_registry_lock();
	type = type_of(name);
	luge_registry_unlock();
	if (has_entered)
		luge_agent_leave(&section);
	return type;
}
