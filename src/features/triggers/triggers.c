/* LUGE_SNAPSHOT_ON: which functions are timed. timer.h has the timing. */
#include <errno.h>

#include "features/triggers/timer.h"
#include "modules/name_list.h"
#include "patch/decode.h"
#include "record/feature.h"
#include "trace/metadata.h"
#include "trace/trace.h"

static struct luge_name_list names; /* a pattern for each trigger */

/* trigger_numbers survives an unload, so this checks the interest too, which this load has set. */
static bool is_timed(const struct luge_module *module, size_t index)
{
	return module->table.functions[index].interest & LUGE_INTEREST_TAIL &&
	       luge_id_table_get(&luge_timer.trigger_numbers,
				 module->first_function + (uint32_t)index);
}

static void set_timed(struct luge_function *function, uint32_t id, uint8_t number)
{
	function->interest |= LUGE_INTEREST_ENTRY | LUGE_INTEREST_EXIT | LUGE_INTEREST_TAIL;
	luge_id_table_set(&luge_timer.trigger_numbers, id, number);
}

/* Of the triggers that match the function, it gets the one that fires soonest. */
static void mark_named(struct luge_function *function, uint32_t id)
{
	const struct luge_trigger *triggers = luge_timer.triggers.items;
	uint8_t number = 0;

	for (size_t i = 0; i < luge_timer.triggers.count; i++) {
		if (luge_name_filter_just_matched(&names.filter, i) &&
		    (!number || triggers[i].min_ns < triggers[number - 1].min_ns))
			number = (uint8_t)(i + 1);
	}
	set_timed(function, id, number);
}

static const uint8_t *target_of(const struct luge_image *image, const struct luge_sled *sled)
{
	return luge_decode_direct_target(luge_image_code_at(image, sled->address));
}

/* Returns whether that made one more function timed. */
static bool mark_target(struct luge_module *module, const struct luge_image *image,
			const struct luge_sled *sled)
{
	uint64_t target = (uintptr_t)target_of(image, sled) - image->load_bias;

	for (size_t i = 0; i < module->table.count; i++) {
		struct luge_function *function = &module->table.functions[i];

		if (function->address == target && !is_timed(module, i)) {
			set_timed(function, module->first_function + (uint32_t)i, LUGE_TAIL_CALLEE);
			return is_timed(module, i);
		}
	}
	return false;
}

/* A call that jumps to another function ends at that one's exit. A coroutine has no other way. */
static void mark_tail_callees(struct luge_module *module, const struct luge_image *image)
{
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < module->table.sled_count; i++) {
			const struct luge_sled *sled = &module->table.sleds[i];

			if (sled->kind == LUGE_SLED_TAIL && sled->state == LUGE_SLED_IDLE &&
			    is_timed(module, sled->function))
				grew |= mark_target(module, image, sled);
		}
	}
}

static void warn_of_indirect_tails(const struct luge_module *module, const struct luge_image *image)
{
	for (size_t i = 0; i < module->table.sled_count; i++) {
		const struct luge_sled *sled = &module->table.sleds[i];
		const char *symbol = module->table.functions[sled->function].symbol;

		if (sled->kind == LUGE_SLED_TAIL && is_timed(module, sled->function) &&
		    !target_of(image, sled)) {
			luge_metadata_warn(
				"%s: a trigger cannot time %s past its indirect tail call if the callee is not traced; build with -fno-optimize-sibling-calls",
				module->path, symbol ? symbol : "a function");
			return;
		}
	}
}

static void mark_functions(struct luge_module *module, const struct luge_image *image)
{
	if (luge_name_list_each(&names, module, mark_named) < module->table.count) {
		mark_tail_callees(module, image);
		warn_of_indirect_tails(module, image);
	}
}

static void reset_limits(bool is_child)
{
	(void)is_child;
	luge_timer.header = luge_trace_header();
	luge_timer.fired_count = 0;
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	struct luge_triggers *triggers = &luge_timer.triggers;

	if (luge_triggers_parse(triggers, settings->snapshot_on, problem) < 0)
		return -EINVAL;
	luge_name_list_init(&names, "LUGE_SNAPSHOT_ON");
	names.if_left_out = ", so it cannot fire";
	for (size_t i = 0; i < triggers->count; i++) {
		if (luge_name_list_add(&names, triggers->items[i].glob, problem) < 0)
			return -EINVAL;
	}
	needs->helper |= triggers->count > 0;
	return triggers->count > 0;
}

const struct luge_feature luge_triggers_feature = {
	.configure = configure,
	.on_trace = reset_limits,
	.on_module = mark_functions,
	.after_event = luge_timer_after_event,
	.on_watched_event = luge_timer_on_watched_event,
};
