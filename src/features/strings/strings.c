#include "features/strings/strings.h"

#include <errno.h>

#include "modules/name_list.h"
#include "options/arguments.h"
#include "os/heap.h"
#include "patch/decode.h"
#include "record/feature.h"

static struct luge_heap heap;
static struct luge_name_list names;
static struct luge_bytes argument_bits; /* one byte for each pattern of `names` */

static void mark(struct luge_function *function, uint32_t id)
{
	uint8_t wanted = 0;

	for (size_t i = 0; i < names.filter.count; i++) {
		if (luge_name_filter_just_matched(&names.filter, i))
			wanted |= argument_bits.data[i];
	}
	function->interest |= LUGE_INTEREST_ENTRY;
	luge_id_table_set(&luge_string_arguments, id, wanted);
}

static void mark_functions(struct luge_module *module, const struct luge_image *image)
{
	(void)image;
	luge_name_list_each(&names, module, mark);
}

static int add_choice(struct luge_argument_choice choice, struct luge_problem *problem)
{
	if (choice.count > luge_argument_registers)
		return luge_problem_set(
			problem,
			"LUGE_STRINGS names argument %u, but this machine passes only %u in registers; name an earlier one",
			choice.count, luge_argument_registers);
	luge_bytes_put(&argument_bits, &(uint8_t){(uint8_t)(1U << (choice.count - 1))}, 1);
	if (argument_bits.failed)
		return luge_problem_set(problem, "there is no memory for the patterns");
	return luge_name_list_add(&names, choice.glob, problem);
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)needs;
	if (!settings->strings)
		return 0;
	argument_bits.allocator = luge_heap_init(&heap);
	luge_name_list_init(&names, "LUGE_STRINGS");
	for (const char *list = settings->strings; *list;) {
		struct luge_argument_choice choice;

		luge_string_choice_parse(&choice, luge_list_next(&list));
		if (choice.glob.length && add_choice(choice, problem) < 0)
			return -EINVAL;
	}
	return 1;
}

const struct luge_feature luge_strings_feature = {
	.configure = configure,
	.on_module = mark_functions,
	.before_event = luge_strings_record,
};
