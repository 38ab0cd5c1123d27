#include "features/capture/capture.h"

#include <errno.h>

#include "modules/id_table.h"
#include "record/config.h"
#include "trace/metadata.h"

static struct luge_id_table details;

static bool is_listed(enum luge_list list, const struct luge_function *function, const char *path)
{
	return luge_config.lists[list].count &&
	       luge_function_matches(function, &luge_config.lists[list], path);
}

/* Of the patterns that match the function just tested, the largest. */
static unsigned chosen_argument_count(void)
{
	const struct luge_name_filter *list = &luge_config.lists[LUGE_LIST_ARGS];
	unsigned count = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (list->patterns[i].matched_last)
			count = LUGE_MAX(count, luge_config.argument_counts.data[i]);
	}
	return count;
}

static unsigned details_by_name(const struct luge_function *function, const char *path)
{
	unsigned found = 0;

	if (is_listed(LUGE_LIST_ARGS, function, path))
		found = LUGE_DETAIL_RESULT | chosen_argument_count();
	if (is_listed(LUGE_LIST_BACKTRACE, function, path))
		found |= LUGE_DETAIL_BACKTRACE;
	if (is_listed(LUGE_LIST_INSIDE, function, path))
		found |= LUGE_DETAIL_INSIDE;
	return found;
}

void luge_details_choose(struct luge_functions *table, const char *path)
{
	unsigned named = 0, selected = 0;

	if (!luge_mode_keeps_calls(luge_config.settings.mode))
		return;
	for (size_t i = 0; i < table->count; i++) {
		struct luge_function *function = &table->functions[i];

		function->details = (uint8_t)details_by_name(function, path);
		if (function->details & LUGE_DETAIL_INSIDE)
			function->flags |= LUGE_FUNCTION_INSIDE;
		named |= function->details;
		selected |= function->flags & LUGE_FUNCTION_SELECTED ? function->details : 0;
	}
	if (named & ~selected & ~(unsigned)LUGE_DETAIL_ARGUMENT_COUNT)
		luge_metadata_warn(
			"%s: the filters leave out all that LUGE_ARGS, LUGE_BACKTRACE or LUGE_INSIDE names there; select those functions",
			path);
	for (size_t i = 0; i < table->sled_count; i++) {
		struct luge_function *function = &table->functions[table->sleds[i].function];

		if (table->sleds[i].kind == LUGE_SLED_ENTRY_WITH_ARGUMENT &&
		    !(function->details & LUGE_DETAIL_ARGUMENT_COUNT))
			function->details |= 1;
	}
}

int luge_details_publish(const struct luge_functions *table, uint32_t first_function)
{
	for (size_t i = 0; i < table->count; i++) {
		uint8_t wanted = table->functions[i].details;

		if (wanted && luge_id_table_set(&details, first_function + (uint32_t)i, wanted) < 0)
			return -ENOMEM;
	}
	return 0;
}

unsigned luge_details_of(uint32_t function)
{
	return luge_id_table_get(&details, function);
}
