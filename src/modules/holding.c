#include "modules/holding.h"

#include <errno.h>

#include "modules/patching.h"
#include "modules/sleds.h"
#include "patch/encode.h"
#include "patch/guard.h"

/* A sled that is on to be recorded needs no write. One that has a breakpoint is left alone. */
static void hold_sleds(struct luge_module *module, const struct luge_image *image, bool entries,
		       bool holds)
{
	struct luge_changed_code changed = {0};

	for (size_t i = 0; i < module->table.sled_count; i++) {
		struct luge_sled *sled = &module->table.sleds[i];
		uint8_t *code = luge_image_code_at(image, sled->address);

		if (sled->is_held == holds || luge_sled_is_to_hold(module, sled) != holds ||
		    luge_sled_is_entry(sled->kind) != entries || !sled->is_written)
			continue;
		if (!sled->is_on && luge_sled_is_as_left(image, sled)) {
			luge_sled_switch(code, sled->kind, holds);
			luge_changed_code_add(&changed, code, luge_sled_size(sled->kind));
		}
		if (sled->is_on ||
		    luge_sled_is_in_state(image, sled, holds ? LUGE_SLED_OURS : LUGE_SLED_IDLE))
			sled->is_held = holds;
	}
	luge_changed_code_publish(&changed);
}

/* Entries go first and come back last, so that a call which is entered finds its exits. */
void luge_holding_write(struct luge_module *module, const struct luge_image *image)
{
	hold_sleds(module, image, true, false);
	hold_sleds(module, image, false, false);
	hold_sleds(module, image, false, true);
	hold_sleds(module, image, true, true);
}

static bool hold_needs_write(const struct luge_module *module)
{
	for (size_t i = 0; i < module->table.sled_count; i++) {
		const struct luge_sled *sled = &module->table.sleds[i];

		if (!sled->is_on && sled->is_held != luge_sled_is_to_hold(module, sled))
			return true;
	}
	return false;
}

int luge_holding_refresh(struct luge_module *module, const struct luge_image *image)
{
	struct luge_guard guard = {0};
	int error;

	if (hold_needs_write(module)) {
		/* A tail sled's body may be written now, before its target comes to be recorded. */
		error = module->island ? luge_islands_vary_tails() : -EPERM;
		error = error ? error : luge_guard_open(&guard, image);
		if (error)
			return error;
		luge_patching_write_bodies(module, image);
	}
	luge_holding_write(module, image);
	luge_guard_close(&guard);
	return 0;
}
