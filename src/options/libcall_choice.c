#include "options/libcall_choice.h"

#include "options/glob.h"
#include "options/name_filter.h"

static bool names(struct luge_span item, const struct luge_libcall *libcall)
{
	if (luge_span_is(item, "blocking"))
		return libcall->blocks;
	return luge_glob_matches(item, luge_span_of(libcall->name));
}

/* Returns whether the item names any function. */
static bool add(struct luge_libcall_choice *choice, struct luge_span item)
{
	bool names_any = false;

	for (size_t i = 0; i < LUGE_LIBCALL_COUNT; i++) {
		if (names(item, &luge_libcalls[i])) {
			choice->count += !choice->is_chosen[i];
			choice->is_chosen[i] = names_any = true;
		}
	}
	return names_any;
}

static const char *nearest_name(struct luge_span item)
{
	const char *nearest = "blocking";

	for (size_t i = 0; i < LUGE_LIBCALL_COUNT; i++) {
		if (luge_span_distance(item, luge_libcalls[i].name) <
		    luge_span_distance(item, nearest))
			nearest = luge_libcalls[i].name;
	}
	return nearest;
}

int luge_libcall_choice_parse(struct luge_libcall_choice *choice, const char *list,
			      struct luge_problem *problem)
{
	*choice = (struct luge_libcall_choice){0};
	while (*list) {
		struct luge_span item = luge_span_trim(luge_list_next(&list));

		if (luge_span_is(item, "off"))
			*choice = (struct luge_libcall_choice){0};
		else if (item.length && !add(choice, item))
			return luge_problem_set(
				problem,
				"'%.*s' matches none of the library functions that are safe to record; use blocking, off, or names from docs/library-calls.md, such as %s",
				(int)LUGE_MIN(item.length, 100U), item.text, nearest_name(item));
	}
	return 0;
}
