#include "lib/reader/function_info.h"

#include <stdlib.h>

static int find_numbered(struct luge_function_infos *infos, uint32_t id,
			 struct luge_catalog_entry *entry)
{
	uint32_t *number;

	/* A library call that is left out is none of the recording's functions. */
	if (!infos->catalog->selection->has_libcalls && luge_tracefile_libcall(infos->trace, id))
		return luge_catalog_find(infos->catalog, infos->trace, id, entry);
	if (!infos->has_own_numbers)
		return luge_catalog_number(infos->catalog, infos->trace, id, entry);
	if (luge_catalog_find(infos->catalog, infos->trace, id, entry) < 0)
		return -ENOMEM;
	infos->numbers.allocator = &luge_libc_allocator;
	number = luge_map_insert(&infos->numbers, entry->hash);
	if (!number)
		return -ENOMEM;
	if (!*number) {
		if (LUGE_APPEND(&infos->origins, (struct luge_function_origin){infos->trace, id}))
			return -ENOMEM;
		*number = (uint32_t)infos->origins.count;
	}
	entry->function = *number - 1;
	return 0;
}

static struct luge_function_info describe(const struct luge_function_infos *infos, uint32_t id,
					  const struct luge_catalog_entry *entry)
{
	static const struct luge_tracefile_function lost;
	const struct luge_tracefile_function *recorded = luge_tracefile_function(infos->trace, id);
	const struct luge_tracefile_function *function = recorded ? recorded : &lost;
	const struct luge_query *query = &infos->catalog->query;
	bool selected =
		entry->is_selected && (entry->is_wanted || query->scope != LUGE_SCOPE_WANTED_ALONE);
	bool gives_items = infos->scope == LUGE_SCOPE_ALL ||
			   (infos->scope != LUGE_SCOPE_NONE && entry->is_wanted);

	return (struct luge_function_info){
		.function = entry->function,
		.original = entry->original,
		.known = true,
		.is_part = entry->is_part,
		.selected = selected,
		.is_wanted = entry->is_wanted,
		.is_libcall = luge_tracefile_libcall(infos->trace, id),
		.gives_enters = gives_items && query->has_enters,
		.gives_leaves = gives_items,
		.is_plain = !function->has_unknown_periods && entry->original == id &&
			    (selected || !luge_tracefile_libcall(infos->trace, id)),
		.gives_sequels = query->has_sequels && entry->is_wanted && gives_items,
		.lacks_exit = function->flags & LUGE_FUNCTION_NO_EXIT,
		.has_unknown_periods = function->has_unknown_periods,
		.was_disabled = function->disabled_by,
		.is_root = !infos->trace->call_filter.only_inside ||
			   (function->flags & LUGE_FUNCTION_INSIDE),
		.is_inside_root = entry->is_inside_root,
	};
}

static struct luge_function_info *look_up(struct luge_function_infos *infos, uint32_t id)
{
	struct luge_function_info *info = luge_function_info_peek(infos, id);
	size_t page = id / LUGE_FUNCTION_INFOS_PER_PAGE;
	struct luge_catalog_entry entry;

	if (info && info->known)
		return info;
	if (!info) {
		infos->pages[page] = calloc(LUGE_FUNCTION_INFOS_PER_PAGE, sizeof(*info));
		infos->page_count = LUGE_MAX(infos->page_count, page + 1);
		info = luge_function_info_peek(infos, id);
	}
	if (!info || find_numbered(infos, id, &entry) < 0)
		return NULL;
	*info = describe(infos, id, &entry);
	return info;
}

struct luge_function_info *luge_function_info_of(struct luge_function_infos *infos, uint32_t id)
{
	struct luge_function_info *info = look_up(infos, id);

	return !info || info->original == id || look_up(infos, info->original) ? info : NULL;
}

void luge_function_infos_turn_to(struct luge_function_infos *infos,
				 const struct luge_tracefile *trace)
{
	while (infos->page_count) {
		free(infos->pages[--infos->page_count]);
		infos->pages[infos->page_count] = NULL;
	}
	infos->trace = trace;
}

void luge_function_infos_release(struct luge_function_infos *infos)
{
	luge_function_infos_turn_to(infos, NULL);
	free(infos->origins.items);
	luge_map_release(&infos->numbers);
}
