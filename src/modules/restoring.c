#include "modules/restoring.h"

#include "modules/patching.h"
#include "patch/encode.h"
#include "patch/guard.h"

static bool has_sleds_on(const struct luge_functions *table)
{
	for (size_t i = 0; i < table->sled_count; i++) {
		if (table->sleds[i].is_on)
			return true;
	}
	return false;
}

bool luge_restoring_switch_off(struct luge_module *module, const struct luge_image *image)
{
	struct luge_guard guard;

	if (module->is_yielded || !has_sleds_on(&module->table))
		return true;
	if (luge_guard_open(&guard, image) < 0)
		return false;
	for (size_t i = 0; i < module->table.sled_count; i++) {
		struct luge_sled *sled = &module->table.sleds[i];
		uint8_t *code = luge_image_code_at(image, sled->address);

		if (sled->is_on && luge_sled_inspect(code, sled->kind) == LUGE_SLED_OURS)
			luge_sled_switch(code, sled->kind, false);
		if (sled->is_on && luge_sled_inspect(code, sled->kind) != LUGE_SLED_UNEXPECTED)
			sled->is_on = false;
	}
	luge_guard_close(&guard);
	return !has_sleds_on(&module->table);
}

/* The search for library calls decodes whole functions, and would stumble over a function's id. */
void luge_restoring_clear_bodies(struct luge_module *module, const struct luge_image *image)
{
	struct luge_guard guard;

	if (module->is_yielded || !module->canary.code || luge_guard_open(&guard, image) < 0)
		return;
	for (size_t i = 0; i < module->table.sled_count; i++) {
		const struct luge_sled *sled = &module->table.sleds[i];
		uint8_t *code = luge_image_code_at(image, sled->address);

		if (sled->is_written && !luge_sled_is_user_event(sled->kind) &&
		    luge_sled_inspect(code, sled->kind) == LUGE_SLED_IDLE)
			luge_sled_clear_body(code);
	}
	luge_guard_close(&guard);
	luge_patching_restore_events(module, image);
}
