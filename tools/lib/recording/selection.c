#include "lib/recording/selection.h"

#include <stdlib.h>
#include <string.h>

#include "options/glob.h"
#include "options/units.h"

void luge_selection_init(struct luge_selection *selection)
{
	*selection = (struct luge_selection){.to_ns = UINT64_MAX, .max_depth = UINT64_MAX};
	luge_name_filter_init(&selection->functions, &luge_libc_allocator);
	luge_name_filter_init(&selection->inside, &luge_libc_allocator);
	selection->functions.knows_sources = selection->inside.knows_sources = true;
}

void luge_selection_release(struct luge_selection *selection)
{
	luge_name_filter_release(&selection->functions);
	luge_name_filter_release(&selection->inside);
	free(selection->pids.items);
	free((void *)selection->threads.items);
}

bool luge_selection_has_all_calls(const struct luge_selection *selection)
{
	return !selection->functions.count && !selection->inside.count && !selection->min_ns &&
	       selection->max_depth == UINT64_MAX && !luge_selection_has_window(selection);
}

bool luge_selection_has_process(const struct luge_selection *selection,
				const struct luge_tracefile *trace)
{
	const char *prefix = selection->path_prefix;

	if (prefix && strncmp(luge_tracefile_name(trace), prefix, strlen(prefix)) != 0)
		return false;
	for (size_t i = 0; i < selection->pids.count; i++) {
		if (selection->pids.items[i] == trace->process.pid)
			return true;
	}
	return !selection->pids.count;
}

static bool list_has_thread(const char *list, const struct luge_tracefile_thread *thread)
{
	while (*list) {
		struct luge_span item = {list, strcspn(list, ",")};
		uint64_t tid;

		list += item.length + (list[item.length] == ',');
		if ((!luge_parse_count(item, &tid) && tid == thread->tid) ||
		    luge_glob_matches(luge_span_trim(item), luge_span_of(thread->name)))
			return true;
	}
	return false;
}

bool luge_selection_has_thread(const struct luge_selection *selection,
			       const struct luge_tracefile_thread *thread)
{
	for (size_t i = 0; i < selection->threads.count; i++) {
		if (list_has_thread(selection->threads.items[i], thread))
			return true;
	}
	return !selection->threads.count;
}
