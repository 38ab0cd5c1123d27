/* LUGE_SNAPSHOT_ON and `luge ctl trigger`: which functions are timed. timer.h has the timing. */
#include <errno.h>
#include <stdio.h>

#include "features/triggers/allowance.h"
#include "features/triggers/timer.h"
#include "modules/name_list.h"
#include "modules/registry.h"
#include "modules/repatch.h"
#include "patch/decode.h"
#include "record/feature.h"
#include "trace/metadata.h"
#include "trace/trace.h"

enum {
	HOOKS = LUGE_INTEREST_ENTRY | LUGE_INTEREST_EXIT | LUGE_INTEREST_TAIL,
};

struct trigger_list {
	struct luge_triggers triggers;
	char text[LUGE_CONTROL_TEXT_BYTES]; /* what they point into, if they came from a request */
};

/* They take turns, since a thread may still be reading the one that has just been replaced. */
static struct trigger_list lists[2];
static struct luge_name_list names; /* a pattern for each trigger */
/*
 * The hooks that only a request has asked for, and that the next one takes back. Those of a load
 * stay: other features may have come to count on them, and the trace says that they are timed.
 */
static struct luge_id_table lent_hooks;
static bool is_lending;

static bool is_timed(const struct luge_module *module, size_t index)
{
	return luge_id_table_get(&luge_timer.trigger_numbers,
				 module->first_function + (uint32_t)index);
}

static void set_timed(struct luge_function *function, uint32_t id, uint8_t number)
{
	if (is_lending)
		luge_id_table_set(&lent_hooks, id, HOOKS & ~function->interest);
	function->interest |= HOOKS;
	luge_id_table_set(&luge_timer.trigger_numbers, id, number);
}

/* The tables outlast an unload, so a new load needs this too. */
static void clear_marks(struct luge_module *module)
{
	for (size_t i = 0; i < module->table.count; i++) {
		uint32_t id = module->first_function + (uint32_t)i;

		if (!is_timed(module, i))
			continue;
		module->table.functions[i].interest &= (uint8_t)~luge_id_table_get(&lent_hooks, id);
		luge_id_table_set(&luge_timer.trigger_numbers, id, 0);
		if (luge_id_table_get(&lent_hooks, id))
			luge_id_table_set(&lent_hooks, id, 0);
	}
}

/* Of the triggers that match the function, it gets the one that fires soonest. */
static void mark_named(struct luge_function *function, uint32_t id)
{
	const struct luge_trigger *triggers = luge_timer.triggers->items;
	uint8_t number = 0;

	for (size_t i = 0; i < luge_timer.triggers->count; i++) {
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
	size_t named;

	clear_marks(module);
	named = luge_name_list_each(&names, module, mark_named);
	if (named && named < module->table.count) {
		mark_tail_callees(module, image);
		warn_of_indirect_tails(module, image);
	}
}

static void clear_module(struct luge_module *module, const char *path,
			 const struct luge_image *image, void *context)
{
	(void)path;
	(void)image;
	(void)context;
	clear_marks(module);
}

static void mark_module(struct luge_module *module, const char *path,
			const struct luge_image *image, void *context)
{
	(void)path;
	(void)context;
	mark_functions(module, image);
}

static int parse(struct luge_triggers *triggers, struct luge_name_list *patterns, const char *text,
		 struct luge_problem *problem)
{
	int error = luge_triggers_parse(triggers, text, problem);

	for (size_t i = 0; i < triggers->count && !error; i++)
		error = luge_name_list_add(patterns, triggers->items[i].glob, problem);
	return error;
}

static int replace_triggers(uint32_t request, const char *text, struct luge_problem *problem)
{
	struct trigger_list *list = &lists[luge_timer.triggers == &lists[0].triggers];
	struct luge_name_list patterns = {.variable = "the triggers"};
	int error;

	if (request != LUGE_REQUEST_TRIGGER)
		return 0;
	snprintf(list->text, sizeof(list->text), "%s", text);
	luge_name_filter_init(&patterns.filter, names.filter.allocator);
	error = parse(&list->triggers, &patterns, list->text, problem);
	luge_name_filter_release(error ? &patterns.filter : &names.filter);
	if (error)
		return error;
	names.filter = patterns.filter;
	luge_registry_each_module(clear_module, NULL);
	luge_timer.triggers = &list->triggers;
	/* Pairs with the fence in trigger_for(). */
	atomic_thread_fence(memory_order_release);
	luge_allowance_renew();
	is_lending = true;
	luge_registry_each_module(mark_module, NULL);
	is_lending = false;
	error = luge_repatch_apply_interests();
	return error ? error : 1;
}

static void describe(char *text, size_t capacity)
{
	const struct luge_triggers *triggers = luge_timer.triggers;
	size_t length = 0;

	for (size_t i = 0; i < triggers->count && length < capacity; i++)
		length += (size_t)snprintf(text + length, capacity - length, "trigger: %.*s%s\n",
					   LUGE_SPAN_ARGS(triggers->items[i].text),
					   names.filter.patterns[i].matched
						   ? ""
						   : ", whose pattern matches no function");
}

static void begin_allowance(bool is_child)
{
	(void)is_child;
	luge_allowance_begin(luge_trace_header());
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	struct luge_triggers *triggers = &lists[0].triggers;

	luge_name_list_init(&names, "LUGE_SNAPSHOT_ON");
	names.if_left_out = ", so it cannot fire";
	if (parse(triggers, &names, settings->snapshot_on, problem) < 0)
		return -EINVAL;
	luge_timer.triggers = triggers;
	needs->helper |= triggers->count > 0;
	return triggers->count > 0 ||
	       (luge_settings_want_control(settings) && luge_settings_allow_triggers(settings));
}

const struct luge_feature luge_triggers_feature = {
	.configure = configure,
	.on_trace = begin_allowance,
	.on_module = mark_functions,
	.after_event = luge_timer_after_event,
	.on_watched_event = luge_timer_on_watched_event,
	.on_request = replace_triggers,
	.describe = describe,
};
