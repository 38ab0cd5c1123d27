#include "lib/walk/meanings.h"

#include <stdlib.h>

struct luge_meaning *luge_meanings_learn(struct luge_meanings *meanings, uint32_t id)
{
	const struct luge_trace_function *known = luge_trace_function(meanings->trace, id);
	uint32_t index = luge_recording_function(meanings->recording, meanings->trace, id);
	const struct luge_named_function *function = &meanings->recording->functions.items[index];
	struct luge_meaning **page = &meanings->pages[id / LUGE_MEANINGS_PER_PAGE];

	if (!*page)
		*page = luge_new(LUGE_MEANINGS_PER_PAGE, sizeof(**page));
	(*page)[id % LUGE_MEANINGS_PER_PAGE] = (struct luge_meaning){
		.function = index,
		.known = true,
		.selected = luge_name_filter_selects(meanings->filter, function->symbol,
						     function->module_path),
		.lacks_exit = known && (known->flags & LUGE_FUNCTION_NO_EXIT),
		.has_unknown_holds = known && known->has_unknown_holds,
		.is_root = !meanings->trace->sieve.only_inside ||
			   (known && (known->flags & LUGE_FUNCTION_INSIDE)),
	};
	return &(*page)[id % LUGE_MEANINGS_PER_PAGE];
}

void luge_meanings_release(struct luge_meanings *meanings)
{
	for (size_t i = 0; i < LUGE_COUNT_OF(meanings->pages); i++)
		free(meanings->pages[i]);
}
