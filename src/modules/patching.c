#include "modules/patching.h"

#include <string.h>

#include "modules/lazy_tails.h"
#include "modules/sleds.h"
#include "patch/encode.h"
#include "patch/guard.h"
#include "patch/tails.h"
#include "record/config.h"
#include "record/mode.h"
#include "record/process.h"
#include "trace/changes.h"
#include "trace/metadata.h"
#include "trace/trace.h"

struct original {
	uint64_t address;
	size_t bytes;
	uint8_t code[LUGE_SLED_MAX_BYTES];
};

static bool is_selected(const struct luge_functions *table, const struct luge_sled *sled)
{
	unsigned flags = table->functions[sled->function].flags;

	if (sled->state != LUGE_SLED_IDLE || !(flags & LUGE_FUNCTION_SELECTED) ||
	    !(luge_config.mode->sled_kinds & 1U << sled->kind))
		return false;
	/* A function too small for an entry sled can still have events. */
	return luge_sled_is_user_event(sled->kind) || !(flags & LUGE_FUNCTION_NO_ENTRY);
}

uint32_t luge_patching_count(const struct luge_functions *table)
{
	uint32_t count = 0;

	for (size_t i = 0; i < table->sled_count; i++)
		count += is_selected(table, &table->sleds[i]);
	return count;
}

/* A function can have been muted before a feature came to depend on its calls. */
static unsigned asked_off_by(const struct luge_function *function)
{
	return function->disabled_by & ~(function->interest ? LUGE_DISABLED_BY_MUTING : 0U);
}

/* The enum luge_disabled_by bits that take effect. */
static unsigned disabled_by(const struct luge_function *function)
{
	if (function->stuck == LUGE_STUCK_ON)
		return 0;
	return asked_off_by(function) | (function->stuck ? LUGE_DISABLED_BY_STUCK_SLED : 0);
}

static bool is_wanted(const struct luge_module *module, const struct luge_sled *sled)
{
	const struct luge_function *function = &module->table.functions[sled->function];
	unsigned reasons = asked_off_by(function);

	if (module->is_yielded)
		return false;
	/* Muting is for calls, and not for the events that the program itself emits. */
	if (luge_sled_is_user_event(sled->kind))
		reasons &= LUGE_DISABLED_BY_PROGRAM;
	else if (function->stuck)
		return function->stuck == LUGE_STUCK_ON && sled->is_written;
	return !reasons && luge_process_is_recording() && is_selected(&module->table, sled);
}

static bool needs_change(const struct luge_module *module, const struct luge_sled *sled)
{
	return is_wanted(module, sled) != sled->is_on;
}

/* Returns whether that changes what is wanted of the function's other sleds. */
static bool mark_stuck(struct luge_module *module, const struct luge_sled *sled)
{
	struct luge_function *function = &module->table.functions[sled->function];
	enum luge_stuck stuck = sled->is_on ? LUGE_STUCK_ON : LUGE_STUCK_OFF;

	if (module->is_yielded)
		return false;
	if (!module->has_warned_of_stuck_sled)
		luge_metadata_warn(
			"%s: a breakpoint or another patch is on the sled at %#llx, and a function with such a sled is neither started nor stopped; remove it, and then start or stop again",
			module->path, (unsigned long long)sled->address);
	module->has_warned_of_stuck_sled = true;
	if (luge_sled_is_user_event(sled->kind) || function->stuck >= stuck)
		return false;
	function->stuck = (uint8_t)stuck;
	return true;
}

/* Before anything is written, so that no function is left half patched even for a moment. */
static void find_stuck(struct luge_module *module, const struct luge_image *image)
{
	for (size_t i = 0; i < module->table.count; i++)
		module->table.functions[i].stuck = LUGE_NOT_STUCK;
	for (size_t i = 0; i < module->table.sled_count; i++) {
		const struct luge_sled *sled = &module->table.sleds[i];

		if (needs_change(module, sled) && !luge_sled_is_as_left(image, sled))
			mark_stuck(module, sled);
	}
}

static enum luge_trampoline_id trampoline_for(const struct luge_function *function,
					      enum luge_sled_kind kind, const uint8_t *code)
{
	unsigned hook = luge_sled_is_entry(kind) ? LUGE_INTEREST_ENTRY : LUGE_INTEREST_EXIT;
	enum luge_trampoline_id plain = luge_config.mode->call_trampoline;

	if (luge_sled_is_user_event(kind))
		return LUGE_TRAMPOLINE_EVENT;
	/* It is only ever held, and the mode's own trampoline would take it for an entry. */
	if (kind == LUGE_SLED_EXIT && !(luge_config.mode->sled_kinds & 1U << kind))
		return LUGE_TRAMPOLINE_HOOKED_CALL;
	if (luge_sled_is_entry(kind) && plain == LUGE_TRAMPOLINE_CALL)
		plain = LUGE_TRAMPOLINE_ENTRY;
	if (kind != LUGE_SLED_TAIL)
		return function->interest & hook ? LUGE_TRAMPOLINE_HOOKED_CALL : plain;
	if (function->interest & LUGE_INTEREST_TAIL)
		return LUGE_TRAMPOLINE_HOOKED_TAIL;
	return luge_tail_trampoline(code);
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
	struct luge_function *function = &module->table.functions[sled->function];

	if (luge_sled_is_user_event(sled->kind) && !keep_original(module, sled, code)) {
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
		return;
	}
	luge_sled_write_body(code, sled->kind, module->first_function + sled->function,
			     module->island, trampoline_for(function, sled->kind, code));
	if (sled->kind == LUGE_SLED_TYPED_EVENT && module->table.has_narrow_event_types)
		luge_sled_narrow_event_type(code);
	sled->is_written = true;
	if (!luge_sled_is_user_event(sled->kind))
		function->written_interest = function->interest;
	if (!module->canary.code || module->canary.code == code)
		module->canary = (struct luge_canary){code, luge_canary_read(code)};
}

static void write_bodies(struct luge_module *module, const struct luge_image *image, bool entries)
{
	struct luge_changed_code changed = {0};

	for (size_t i = 0; i < module->table.sled_count; i++) {
		struct luge_sled *sled = &module->table.sleds[i];

		if (!sled->is_written && luge_sled_is_entry(sled->kind) == entries &&
		    (is_wanted(module, sled) || luge_sled_is_to_hold(module, sled)) &&
		    luge_sled_is_as_left(image, sled)) {
			write_body(module, sled, luge_image_code_at(image, sled->address));
			luge_changed_code_add(&changed, luge_image_code_at(image, sled->address),
					      luge_sled_size(sled->kind));
		}
	}
	luge_changed_code_publish(&changed);
}

void luge_patching_write_bodies(struct luge_module *module, const struct luge_image *image)
{
	write_bodies(module, image, true);
	write_bodies(module, image, false);
}

/* Returns whether a function has become stuck. */
static bool switch_sleds(struct luge_module *module, const struct luge_image *image, bool entries,
			 bool on)
{
	struct luge_changed_code changed = {0};
	bool has_stuck = false;

	if (on)
		write_bodies(module, image, entries);
	for (size_t i = 0; i < module->table.sled_count; i++) {
		struct luge_sled *sled = &module->table.sleds[i];
		uint8_t *code = luge_image_code_at(image, sled->address);

		if (sled->is_on == on || luge_sled_is_entry(sled->kind) != entries ||
		    !needs_change(module, sled))
			continue;
		if (sled->is_written && luge_sled_is_as_left(image, sled)) {
			luge_sled_switch(code, sled->kind, on || sled->is_held);
			sled->is_on = on;
			luge_changed_code_add(&changed, code, luge_sled_size(sled->kind));
		} else if (luge_sled_is_in_state(image, sled,
						 on ? LUGE_SLED_OURS : LUGE_SLED_IDLE)) {
			/* Folded functions share their sleds, and this one has been switched. */
			sled->is_on = on;
		} else if (!luge_sled_is_as_left(image, sled)) {
			has_stuck |= mark_stuck(module, sled);
		}
	}
	luge_changed_code_publish(&changed);
	if (entries && changed.low)
		luge_lazy_tails_update(image);
	return has_stuck;
}

static bool differs_from_trace(const struct luge_function *function)
{
	return disabled_by(function) != function->recorded_disabled_by;
}

static enum luge_change_reason reason_for(unsigned reasons)
{
	if (reasons & (LUGE_DISABLED_BY_PROGRAM | LUGE_DISABLED_BY_STUCK_SLED))
		return LUGE_CHANGE_UNPATCHED;
	return reasons ? LUGE_CHANGE_MUTED : LUGE_CHANGE_PATCHED;
}

/* Records the functions that have gone off, or else those that come back. Neighbours share a
 * record. */
static void record_changes(struct luge_module *module, bool of_disabled)
{
	struct luge_function *functions = module->table.functions;

	for (size_t first = 0, end = 0; first < module->table.count;
	     first = LUGE_MAX(end, first + 1)) {
		unsigned reasons = disabled_by(&functions[first]);

		if (!reasons == of_disabled)
			continue;
		for (end = first;
		     end < module->table.count && disabled_by(&functions[end]) == reasons &&
		     differs_from_trace(&functions[end]);
		     end++)
			functions[end].recorded_disabled_by = (uint8_t)reasons;
		if (end == first)
			continue;
		luge_changes_add(reason_for(reasons), module->first_function + (uint32_t)first,
				 (uint32_t)(end - first));
	}
}

static bool is_losing_entries(const struct luge_functions *table)
{
	for (size_t i = 0; i < table->count; i++) {
		if (disabled_by(&table->functions[i]) && !table->functions[i].recorded_disabled_by)
			return true;
	}
	return false;
}

/*
 * Entries go first and come back last, so a call that is entered finds its exits. The exception is
 * for tail sleds with fixed trampolines, which are chosen by looking at the entries. Returns
 * whether a function has become stuck.
 */
static bool switch_all(struct luge_module *module, const struct luge_image *image)
{
	bool entries_first = !luge_islands_tails_vary();
	bool has_stuck;

	if (module->canary.code && is_losing_entries(&module->table))
		luge_changes_add(LUGE_CHANGE_BEGUN, 0, 0);
	has_stuck = switch_sleds(module, image, true, false);
	record_changes(module, true);
	has_stuck |= switch_sleds(module, image, false, false);
	has_stuck |= switch_sleds(module, image, entries_first, true);
	/*
	 * Not before the exits are back: a thread may have stood in an entry sled since it was
	 * last patched, and from this record on its entry is trusted to have an exit.
	 */
	record_changes(module, false);
	has_stuck |= switch_sleds(module, image, !entries_first, true);
	return has_stuck;
}

/*
 * A tail sled with a fixed trampoline says that its target is traced. Were the target unpatched
 * alone, the next call would be taken for it.
 */
static int allow_disabling(struct luge_module *module)
{
	const struct luge_functions *table = &module->table;
	size_t i = 0;
	int error;

	if (luge_islands_tails_vary())
		return 0;
	while (i < table->count && !table->functions[i].disabled_by && !table->functions[i].stuck)
		i++;
	error = i < table->count ? luge_islands_vary_tails() : 0;
	/* Stopping everything is never refused. */
	if (!luge_process_is_recording())
		return 0;
	if (error && !module->has_warned_of_island)
		luge_metadata_warn(
			"%s: single functions cannot be started or stopped, because a jump island cannot be made writable (%s); allow mprotect, or raise the memory limit (ulimit -d)",
			module->path, luge_error_text(error));
	module->has_warned_of_island |= error != 0;
	return error;
}

void luge_patching_write(struct luge_module *module, const struct luge_image *image)
{
	/* A debugger can stop the process at any point. A function sticks at most twice. */
	while (switch_all(module, image))
		allow_disabling(module);
}

int luge_patching_refresh(struct luge_module *module, const struct luge_image *image)
{
	struct luge_guard guard;
	size_t i = 0;
	int error;

	if (!module->island)
		return 0;
	find_stuck(module, image);
	error = allow_disabling(module);
	if (error)
		return error;
	while (i < module->table.sled_count && !needs_change(module, &module->table.sleds[i]))
		i++;
	if (i == module->table.sled_count) {
		record_changes(module, true);
		record_changes(module, false);
		return 0;
	}
	error = luge_guard_open(&guard, image);
	if (error)
		return error;
	luge_patching_write(module, image);
	luge_guard_close(&guard);
	return 0;
}

static bool is_stale(const struct luge_module *module, const struct luge_sled *sled)
{
	const struct luge_function *function = &module->table.functions[sled->function];

	return sled->is_written && !luge_sled_is_user_event(sled->kind) &&
	       function->written_interest != function->interest;
}

bool luge_patching_has_stale_bodies(const struct luge_module *module)
{
	for (size_t i = 0; module->island && i < module->table.sled_count; i++) {
		if (is_stale(module, &module->table.sleds[i]))
			return true;
	}
	return false;
}

void luge_patching_forget_stale_bodies(struct luge_module *module)
{
	for (size_t i = 0; module->island && i < module->table.sled_count; i++) {
		struct luge_sled *sled = &module->table.sleds[i];

		if (is_stale(module, sled) && !sled->is_on && !sled->is_held)
			sled->is_written = false;
	}
}

void luge_patching_restore_events(struct luge_module *module, const struct luge_image *image)
{
	const struct original *originals = (const void *)module->originals.data;
	struct luge_changed_code changed = {0};
	struct luge_guard guard;

	if (!originals || luge_guard_open(&guard, image) < 0)
		return;
	/* Backwards, since of a sled that is listed twice only the first copy is the compiler's. */
	for (size_t i = module->originals.size / sizeof(*originals); i--;) {
		uint8_t *code = luge_image_code_at(image, originals[i].address);

		memcpy(code, originals[i].code, originals[i].bytes);
		luge_changed_code_add(&changed, code, originals[i].bytes);
	}
	luge_changed_code_publish(&changed);
	luge_guard_close(&guard);
	luge_bytes_release(&module->originals);
}
