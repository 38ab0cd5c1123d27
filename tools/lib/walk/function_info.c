#include "lib/walk/function_info.h"

#include <stdlib.h>

struct luge_function_info *luge_function_infos_learn(struct luge_function_infos *infos, uint32_t id)
{
	const struct luge_tracefile_function *known = luge_tracefile_function(infos->trace, id);
	uint32_t index = luge_recording_function(infos->recording, infos->trace, id);
	const struct luge_named_function *function = &infos->recording->functions.items[index];
	struct luge_function_info **page = &infos->pages[id / LUGE_FUNCTION_INFOS_PER_PAGE];

	if (!*page)
		*page = luge_xcalloc(LUGE_FUNCTION_INFOS_PER_PAGE, sizeof(**page));
	(*page)[id % LUGE_FUNCTION_INFOS_PER_PAGE] = (struct luge_function_info){
		.function = index,
		.known = true,
		.selected = luge_name_filter_selects(infos->filter, function->symbol,
						     function->module_path),
		.lacks_exit = known && (known->flags & LUGE_FUNCTION_NO_EXIT),
		.has_unknown_periods = known && known->has_unknown_periods,
		.is_root = !infos->trace->call_filter.only_inside ||
			   (known && (known->flags & LUGE_FUNCTION_INSIDE)),
	};
	return &(*page)[id % LUGE_FUNCTION_INFOS_PER_PAGE];
}

void luge_function_infos_release(struct luge_function_infos *infos)
{
	for (size_t i = 0; i < LUGE_COUNT_OF(infos->pages); i++)
		free(infos->pages[i]);
}
