#include "modules/patching.h"

#include <string.h>

#include "config.h"
#include "modules/details.h"
#include "patch/guard.h"
#include "patch/tails.h"
#include "patch/writer.h"
#include "platform/memory.h"
#include "trace/catalog.h"
#include "trace/switches.h"
#include "trace/trace.h"

struct original {
	uint64_t address;
	size_t bytes;
	uint8_t code[LUGE_SLED_MAX_BYTES];
};

/* The latest run of changed sleds. It has no page without one, since that might be unmapped. */
struct changed {
	uint8_t *low;
	uint8_t *high;
};

static void include(struct changed *changed, uint8_t *sled, size_t bytes)
{
	if (!luge_sled_needs_publishing)
		return;
	if (changed->low && sled >= changed->low && sled < changed->high + luge_page_bytes()) {
		changed->high = LUGE_MAX(changed->high, sled + bytes);
		return;
	}
	if (changed->low)
		luge_memory_flush_code(changed->low, changed->high);
	*changed = (struct changed){sled, sled + bytes};
}

static void publish(const struct changed *changed)
{
	if (!changed->low)
		return;
	luge_memory_flush_code(changed->low, changed->high);
	luge_memory_publish_code();
}

static bool is_selected(const struct luge_functions *table, const struct luge_sled *sled)
{
	unsigned flags = table->functions[sled->function].flags;
	unsigned mode = luge_config.settings.mode;

	if (sled->state != LUGE_SLED_IDLE || !(flags & LUGE_FUNCTION_SELECTED))
		return false;
	/* A function too small for an entry sled can still have events. */
	if (luge_sled_is_event(sled->kind))
		return luge_mode_keeps_calls(mode);
	return !(flags & LUGE_FUNCTION_NO_ENTRY) &&
	       (mode != LUGE_MODE_COUNT || luge_sled_is_entry(sled->kind));
}

uint32_t luge_patching_count(const struct luge_functions *table)
{
	uint32_t count = 0;

	for (size_t i = 0; i < table->sled_count; i++)
		count += is_selected(table, &table->sleds[i]);
	return count;
}

static bool is_wanted(const struct luge_module *module, const struct luge_sled *sled)
{
	unsigned holds = module->table.functions[sled->function].holds;

	/* The budget mutes calls, and no event that the program has asked for. */
	if (luge_sled_is_event(sled->kind))
		holds &= LUGE_HELD_BY_PROGRAM;
	return !holds && !module->is_yielded && luge_config.is_recording &&
	       is_selected(&module->table, sled);
}

/* A debugger or LLVM's runtime may have changed it, and folded functions share their sleds. */
static bool is_in_state(const struct luge_image *image, const struct luge_sled *sled,
			enum luge_sled_state state)
{
	return luge_sled_inspect(luge_image_code_at(image, sled->address), sled->kind) == state;
}

static bool needs_change(const struct luge_module *module, const struct luge_sled *sled)
{
	return is_wanted(module, sled) != sled->is_on;
}

static enum luge_route route_for(const struct luge_function *function, enum luge_sled_kind kind,
				 const uint8_t *code)
{
	unsigned details = LUGE_DETAIL_WATCHED;

	if (kind == LUGE_SLED_EXIT)
		details |= LUGE_DETAIL_RESULT;
	if (luge_sled_is_entry(kind))
		details |= LUGE_DETAIL_ARGUMENT_COUNT | LUGE_DETAIL_BACKTRACE;
	if (luge_config.settings.mode == LUGE_MODE_COUNT)
		return LUGE_ROUTE_COUNTED_CALL;
	if (luge_sled_is_event(kind))
		return LUGE_ROUTE_EVENT;
	if (kind != LUGE_SLED_TAIL)
		return function->details & details ? LUGE_ROUTE_DETAILED_CALL : LUGE_ROUTE_CALL;
	if (function->details & details)
		return LUGE_ROUTE_DETAILED_TAIL;
	return luge_islands_tails_vary() ? LUGE_ROUTE_TAIL_VARIES : luge_tail_route(code);
}

static bool keep_original(struct luge_module *module, const struct luge_sled *sled,
			  const uint8_t *code)
{
	struct original original = {sled->address, luge_sled_size(sled->kind), {0}};

	memcpy(original.code, code, original.bytes);
	module->originals.allocator = module->table.allocator;
	luge_bytes_put(&module->originals, &original, sizeof(original));
	return !module->originals.failed;
}

static void write_body(struct luge_module *module, struct luge_sled *sled, uint8_t *code)
{
	if (luge_sled_is_event(sled->kind) && !keep_original(module, sled, code)) {
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
		return;
	}
	luge_sled_write_body(code, sled->kind, module->first_function + sled->function,
			     module->island,
			     route_for(&module->table.functions[sled->function], sled->kind, code));
	sled->is_written = true;
	if (!module->witness.code)
		module->witness = (struct luge_witness){code, luge_witness_read(code)};
}

static void write_bodies(struct luge_module *module, const struct luge_image *image, bool entries)
{
	struct changed changed = {0};

	for (size_t i = 0; i < module->table.sled_count; i++) {
		struct luge_sled *sled = &module->table.sleds[i];

		if (!sled->is_written && luge_sled_is_entry(sled->kind) == entries &&
		    is_wanted(module, sled) && is_in_state(image, sled, LUGE_SLED_IDLE)) {
			write_body(module, sled, luge_image_code_at(image, sled->address));
			include(&changed, luge_image_code_at(image, sled->address),
				luge_sled_size(sled->kind));
		}
	}
	publish(&changed);
}

static void switch_sleds(struct luge_module *module, const struct luge_image *image, bool entries,
			 bool on)
{
	struct changed changed = {0};

	if (on)
		write_bodies(module, image, entries);
	for (size_t i = 0; i < module->table.sled_count; i++) {
		struct luge_sled *sled = &module->table.sleds[i];
		uint8_t *code = luge_image_code_at(image, sled->address);

		if (!sled->is_written || sled->is_on == on ||
		    luge_sled_is_entry(sled->kind) != entries || !needs_change(module, sled))
			continue;
		if (is_in_state(image, sled, on ? LUGE_SLED_IDLE : LUGE_SLED_OURS))
			luge_sled_switch(code, sled->kind, on);
		sled->is_on = on;
		include(&changed, code, luge_sled_size(sled->kind));
	}
	publish(&changed);
}

static bool has_changed_holds(const struct luge_function *function)
{
	return function->holds != function->noted_holds;
}

static enum luge_switch_reason reason_for(unsigned holds)
{
	if (holds & LUGE_HELD_BY_PROGRAM)
		return LUGE_SWITCH_UNPATCHED;
	return holds ? LUGE_SWITCH_MUTED : LUGE_SWITCH_PATCHED;
}

/* Neighbours that change alike share a record. */
static void note_holds(struct luge_module *module)
{
	struct luge_function *functions = module->table.functions;

	for (size_t first = 0, end = 0; first < module->table.count;
	     first = LUGE_MAX(end, first + 1)) {
		unsigned holds = functions[first].holds;

		for (end = first; end < module->table.count && functions[end].holds == holds &&
				  has_changed_holds(&functions[end]);
		     end++)
			functions[end].noted_holds = (uint8_t)holds;
		if (end == first)
			continue;
		luge_switches_add(reason_for(holds), module->first_function + (uint32_t)first,
				  (uint32_t)(end - first));
	}
}

static bool is_losing_entries(const struct luge_functions *table)
{
	for (size_t i = 0; i < table->count; i++) {
		if (table->functions[i].holds && !table->functions[i].noted_holds)
			return true;
	}
	return false;
}

/*
 * Entries go first and come back last, so a call that is entered finds its exits. The exception is
 * for tail sleds with fixed routes, which are chosen by looking at the entries.
 */
void luge_patching_write(struct luge_module *module, const struct luge_image *image)
{
	bool entries_first = !luge_islands_tails_vary();

	if (module->witness.code && is_losing_entries(&module->table))
		luge_switches_add(LUGE_SWITCH_CHANGING, 0, 0);
	switch_sleds(module, image, true, false);
	note_holds(module);
	switch_sleds(module, image, false, false);
	switch_sleds(module, image, entries_first, true);
	switch_sleds(module, image, !entries_first, true);
}

int luge_patching_refresh(struct luge_module *module, const struct luge_image *image)
{
	struct luge_guard guard;
	size_t i = 0;
	int error;

	if (!module->island)
		return 0;
	while (i < module->table.sled_count && !needs_change(module, &module->table.sleds[i]))
		i++;
	if (i == module->table.sled_count) {
		note_holds(module);
		return 0;
	}
	error = luge_guard_open(&guard, image);
	if (error)
		return error;
	luge_patching_write(module, image);
	luge_guard_close(&guard);
	return 0;
}

void luge_patching_restore_events(struct luge_module *module, const struct luge_image *image)
{
	const struct original *originals = (const void *)module->originals.data;
	struct changed changed = {0};
	struct luge_guard guard;

	if (!originals || luge_guard_open(&guard, image) < 0)
		return;
	/* Backwards, since of a sled that is listed twice only the first copy is the compiler's. */
	for (size_t i = module->originals.size / sizeof(*originals); i--;) {
		uint8_t *code = luge_image_code_at(image, originals[i].address);

		memcpy(code, originals[i].code, originals[i].bytes);
		include(&changed, code, originals[i].bytes);
	}
	publish(&changed);
	luge_guard_close(&guard);
	luge_bytes_release(&module->originals);
}
