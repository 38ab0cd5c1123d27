#include "command/target.h"

#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "options/demangle.h"

enum {
	SUGGESTIONS_MAX = 3,
	SUGGESTION_MAX_BYTES = 120,
};

struct suggestion {
	char *text;
	size_t distance;
};

void luge_target_init(struct luge_target *target, const struct luge_recording *recording,
		      const char *pattern)
{
	*target = (struct luge_target){.recording = recording, .pattern = pattern};
	luge_name_filter_init(&target->filter, &luge_libc_allocator);
	if (luge_name_filter_add_list(&target->filter, LUGE_FILTER_ONLY, pattern) < 0)
		luge_fail_out_of_memory();
	if (!target->filter.count)
		luge_fail(LUGE_EXIT_USAGE,
			  "the function's name is empty; luge report lists the names");
}

void luge_target_release(struct luge_target *target)
{
	luge_name_filter_release(&target->filter);
}

bool luge_target_matches(struct luge_target *target, uint32_t function)
{
	const struct luge_named_function *named = &target->recording->functions.items[function];

	return luge_name_filter_selects(&target->filter, named->symbol, named->module_path);
}

/* A name that contains what was typed, as "ns::parse" contains "parse", ranks with a typo. */
static struct suggestion suggest(const struct luge_pattern *typed,
				 const struct luge_named_function *function)
{
	struct luge_bytes demangled = {.allocator = &luge_libc_allocator};
	const char *name = luge_demangle(function->symbol, LUGE_DEMANGLE_NAME, &demangled)
				   ? (const char *)demangled.data
				   : function->symbol;
	struct suggestion suggestion = {typed->module.length
						? luge_xasprintf("%s@%s", name, function->module)
						: luge_xstrdup(name),
					luge_span_distance(typed->name, name)};

	if (memmem(name, strlen(name), typed->name.text, typed->name.length))
		suggestion.distance = LUGE_MIN(suggestion.distance, 1);
	luge_bytes_release(&demangled);
	return suggestion;
}

static int by_distance(const void *left, const void *right)
{
	const struct suggestion *a = left, *b = right;

	if (a->distance != b->distance)
		return a->distance < b->distance ? -1 : 1;
	return strcmp(a->text, b->text);
}

/* Lists the nearest name, and those that are nearly as near. There is at least one function. */
static void list_nearest(const struct luge_target *target, struct luge_problem *list)
{
	size_t count = target->recording->functions.count;
	struct suggestion *all = luge_xcalloc(count, sizeof(*all));
	size_t listed = 0;

	for (size_t i = 0; i < count; i++)
		all[i] = suggest(target->filter.patterns, &target->recording->functions.items[i]);
	qsort(all, count, sizeof(*all), by_distance);
	for (size_t i = 0;
	     i < count && listed < SUGGESTIONS_MAX && all[i].distance <= all[0].distance + 1; i++) {
		struct luge_problem before = *list;

		if (!i || strcmp(all[i].text, all[i - 1].text))
			luge_problem_set(list, "%s%s'%.*s'", before.text, listed++ ? " or " : "",
					 SUGGESTION_MAX_BYTES, all[i].text);
	}
	for (size_t i = 0; i < count; i++)
		free(all[i].text);
	free(all);
}

void luge_target_fail(struct luge_target *target)
{
	struct luge_problem nearest = {""};

	luge_recording_warn(target->recording);
	luge_data_warnings_state(target->recording, &(struct luge_selection){0}, "the recording",
				 NULL);
	for (uint32_t i = 0; i < target->recording->functions.count; i++) {
		if (luge_target_matches(target, i))
			luge_fail(LUGE_EXIT_FAILURE,
				  "the selection leaves out every call of '%s'; widen it",
				  target->pattern);
	}
	if (!target->recording->functions.count)
		luge_fail(LUGE_EXIT_FAILURE,
			  "'%s' was not called, nor was anything else; see luge info",
			  target->pattern);
	list_nearest(target, &nearest);
	luge_fail(LUGE_EXIT_FAILURE,
		  "no function that was called matches '%s'; did you mean %s? "
		  "(luge report lists them)",
		  target->pattern, nearest.text);
}
