/* What the function ids of one trace stand for, looked up as each is first met. */
#pragma once

#include "lib/recording/recording.h"
#include "options/name_filter.h"

enum {
	LUGE_FUNCTION_INFOS_PER_PAGE = 4096,
};

struct luge_function_info {
	uint32_t function; /* an index in the recording's functions */
	bool known;
	bool selected;
	bool lacks_exit;
	bool has_unknown_periods; /* as the trace's function has it */
	bool is_root;             /* the trace's call filter keeps its calls, whoever makes them */
	bool is_partly_hidden;    /* a limit on depth leaves out some of its profile's durations */
	uint32_t open_on_own_stack; /* how many of its calls the thread being read is in */
};

/* Set the first three members, and zero the rest. */
struct luge_function_infos {
	struct luge_recording *recording;
	const struct luge_tracefile *trace;
	struct luge_name_filter *filter;
	struct luge_function_info *pages[LUGE_FUNCTION_ID_LIMIT / LUGE_FUNCTION_INFOS_PER_PAGE];
};

struct luge_function_info *luge_function_infos_learn(struct luge_function_infos *infos,
						     uint32_t id);
void luge_function_infos_release(struct luge_function_infos *infos);

/* The result stays where it is until the release. */
static inline struct luge_function_info *luge_function_info_of(struct luge_function_infos *infos,
							       uint32_t id)
{
	struct luge_function_info *page = infos->pages[id / LUGE_FUNCTION_INFOS_PER_PAGE];

	if (page && page[id % LUGE_FUNCTION_INFOS_PER_PAGE].known)
		return &page[id % LUGE_FUNCTION_INFOS_PER_PAGE];
	return luge_function_infos_learn(infos, id);
}
