/* What patching.c and holding.c share: a sled's state, and publishing changes to it. */
#pragma once

#include "modules/module.h"
#include "os/memory.h"

/* The latest run of changed sleds. Every page in it has a sled, so all of it is mapped. */
struct luge_changed_code {
	uint8_t *low;
	uint8_t *high;
	size_t page_bytes; /* asked for once in a run, and not for each sled */
};

static inline void luge_changed_code_add(struct luge_changed_code *changed, uint8_t *sled,
					 size_t bytes)
{
	if (changed->low && sled >= changed->low && sled < changed->high + changed->page_bytes) {
		changed->high = LUGE_MAX(changed->high, sled + bytes);
		return;
	}
	if (changed->low)
		luge_memory_flush_code(changed->low, changed->high);
	*changed = (struct luge_changed_code){sled, sled + bytes, luge_page_bytes()};
}

static inline void luge_changed_code_publish(const struct luge_changed_code *changed)
{
	if (!changed->low)
		return;
	luge_memory_flush_code(changed->low, changed->high);
	luge_memory_publish_code();
}

static inline bool luge_sled_is_in_state(const struct luge_image *image,
					 const struct luge_sled *sled, enum luge_sled_state state)
{
	return luge_sled_inspect(luge_image_code_at(image, sled->address), sled->kind) == state;
}

/* A debugger or LLVM's runtime may have changed it since the table was read. */
static inline bool luge_sled_is_as_left(const struct luge_image *image,
					const struct luge_sled *sled)
{
	return luge_sled_is_in_state(
		image, sled, sled->is_on || sled->is_held ? LUGE_SLED_OURS : LUGE_SLED_IDLE);
}

static inline bool luge_sled_is_to_hold(const struct luge_module *module,
					const struct luge_sled *sled)
{
	return module->table.functions[sled->function].is_held && sled->state == LUGE_SLED_IDLE &&
	       !module->is_yielded;
}
