#include "features/triggers/triggers.h"

#include "features/capture/capture.h"
#include "modules/id_table.h"
#include "patch/decode.h"
#include "record/config.h"
#include "trace/metadata.h"
#include "trace/trace.h"

/* The trigger's index plus one. */
static struct luge_id_table trigger_numbers;
static _Atomic uint32_t change_count;

static bool is_watched(const struct luge_function *function)
{
	return function->details & LUGE_DETAIL_WATCHED;
}

/* Of the triggers that match the function just tested, the one that fires soonest. */
static uint8_t matching_trigger(void)
{
	const struct luge_trigger *triggers = luge_config.triggers.items;
	uint8_t number = 0;

	for (size_t i = 0; i < luge_config.triggers.count; i++) {
		if (luge_config.lists[LUGE_LIST_TRIGGERS].patterns[i].matched_last &&
		    (!number || triggers[i].min_ns < triggers[number - 1].min_ns))
			number = (uint8_t)(i + 1);
	}
	return number;
}

static const uint8_t *target_of(const struct luge_image *image, const struct luge_sled *sled)
{
	return luge_decode_direct_target(luge_image_code_at(image, sled->address));
}

/* Returns whether that made one more function watched. */
static bool watch_target(struct luge_functions *table, const struct luge_image *image,
			 const struct luge_sled *sled)
{
	uint64_t target = (uintptr_t)target_of(image, sled) - image->load_bias;

	for (size_t i = 0; i < table->count; i++) {
		if (table->functions[i].address == target && !is_watched(&table->functions[i])) {
			table->functions[i].details |= LUGE_DETAIL_WATCHED;
			return true;
		}
	}
	return false;
}

static void watch_tail_callees(struct luge_functions *table, const struct luge_image *image)
{
	for (bool grew = true; grew;) {
		grew = false;
		for (size_t i = 0; i < table->sled_count; i++) {
			const struct luge_sled *sled = &table->sleds[i];

			if (sled->kind == LUGE_SLED_TAIL && sled->state == LUGE_SLED_IDLE &&
			    is_watched(&table->functions[sled->function]))
				grew |= watch_target(table, image, sled);
		}
	}
}

static void warn_of_indirect_tails(const struct luge_functions *table,
				   const struct luge_image *image, const char *path)
{
	for (size_t i = 0; i < table->sled_count; i++) {
		const struct luge_sled *sled = &table->sleds[i];
		const struct luge_function *function = &table->functions[sled->function];

		if (sled->kind == LUGE_SLED_TAIL && is_watched(function) &&
		    !target_of(image, sled)) {
			luge_metadata_warn(
				"%s: a trigger cannot time %s past its indirect tail call; name the callee too, or build with -fno-optimize-sibling-calls",
				path, function->symbol ? function->symbol : "a function");
			return;
		}
	}
}

void luge_watched_mark(struct luge_functions *table, uint32_t first_function, const char *path,
		       const struct luge_image *image)
{
	size_t named = 0, selected = 0;

	if (!luge_config.triggers.count)
		return;
	for (size_t i = 0; i < table->count; i++) {
		struct luge_function *function = &table->functions[i];

		if (!luge_function_matches(function, &luge_config.lists[LUGE_LIST_TRIGGERS], path))
			continue;
		function->details |= LUGE_DETAIL_WATCHED;
		if (luge_id_table_set(&trigger_numbers, first_function + (uint32_t)i,
				      matching_trigger()) < 0)
			luge_trace_stop(LUGE_STOP_MEMORY, 0);
		named++;
		selected += !!(function->flags & LUGE_FUNCTION_SELECTED);
	}
	if (named && !selected)
		luge_metadata_warn(
			"%s: the filters leave out what LUGE_SNAPSHOT_ON names, so it cannot fire; select those functions",
			path);
	if (named < table->count) {
		watch_tail_callees(table, image);
		warn_of_indirect_tails(table, image, path);
	}
}

const struct luge_trigger *luge_watched_trigger(uint32_t function)
{
	uint8_t number = luge_id_table_get(&trigger_numbers, function);

	return number ? &luge_config.triggers.items[number - 1] : NULL;
}

void luge_watched_note_switch(void)
{
	atomic_fetch_add_explicit(&change_count, 1, memory_order_relaxed);
}

uint32_t luge_watched_change_count(void)
{
	return atomic_load_explicit(&change_count, memory_order_relaxed);
}
