#include "features/capture/capture.h"

#include <errno.h>

#include "modules/name_list.h"
#include "options/arguments.h"
#include "os/heap.h"
#include "record/feature.h"

static struct luge_heap heap;
static struct luge_name_list names;
static struct luge_bytes argument_counts; /* one for each pattern of `names` */

/* Of the patterns that match the function, the one with the most arguments counts. */
static void mark_named(struct luge_function *function, uint32_t id)
{
	unsigned count = 0;

	for (size_t i = 0; i < names.filter.count; i++) {
		if (luge_name_filter_just_matched(&names.filter, i))
			count = LUGE_MAX(count, argument_counts.data[i]);
	}
	function->interest |= LUGE_INTEREST_EXIT | (count ? LUGE_INTEREST_ENTRY : 0);
	luge_id_table_set(&luge_captures, id, (uint8_t)(LUGE_CAPTURE_RESULT | count));
}

/* The attribute asks for the first argument. */
static void mark_attributed(struct luge_function *function, uint32_t id)
{
	unsigned wanted = luge_id_table_get(&luge_captures, id);

	function->interest |= LUGE_INTEREST_ENTRY;
	if (!(wanted & LUGE_CAPTURE_ARGUMENT_COUNT))
		luge_id_table_set(&luge_captures, id, (uint8_t)(wanted | 1));
}

static void mark_functions(struct luge_module *module, const struct luge_image *image)
{
	const struct luge_functions *table = &module->table;

	(void)image;
	luge_name_list_each(&names, module, mark_named);
	for (size_t i = 0; i < table->sled_count; i++) {
		uint32_t index = table->sleds[i].function;

		if (table->sleds[i].kind == LUGE_SLED_ENTRY_WITH_ARGUMENT)
			mark_attributed(&table->functions[index], module->first_function + index);
	}
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)needs;
	argument_counts.allocator = luge_heap_init(&heap);
	luge_name_list_init(&names, "LUGE_ARGS");
	for (const char *list = settings->args; list && *list;) {
		struct luge_argument_choice choice;

		luge_argument_choice_parse(&choice, luge_list_next(&list));
		if (choice.glob.length)
			luge_bytes_put(&argument_counts, &(uint8_t){(uint8_t)choice.count}, 1);
		if (luge_name_list_add(&names, choice.glob, problem) < 0)
			return -EINVAL;
	}
	if (argument_counts.failed)
		return luge_problem_set(problem, "there is no memory for the patterns");
	/* Wanted even without LUGE_ARGS, since any module may have the attribute. */
	return luge_mode_keeps_calls(settings->mode);
}

const struct luge_feature luge_capture_feature = {
	.configure = configure,
	.on_module = mark_functions,
	.before_event = luge_capture_record,
};
