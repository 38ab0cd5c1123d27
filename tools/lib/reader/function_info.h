/* What one reader knows of the function ids of a trace, looked up as each is first met. */
#pragma once

#include "lib/reader/catalog.h"

enum {
	LUGE_FUNCTION_INFOS_PER_PAGE = 4096,
};

struct luge_function_info {
	uint32_t function;          /* the number that items have */
	uint32_t open_on_own_stack; /* how many of its calls the thread being read is in */
	/* The id whose counts of open calls it shares: its own, unless it is a clone. */
	uint32_t original;
	bool known : 1;
	bool is_part : 1; /* a call from the same function only continues that call */
	bool selected : 1;
	bool is_wanted : 1;
	bool is_libcall : 1;
	bool gives_enters : 1;
	bool gives_leaves : 1;
	bool is_plain : 1; /* it is known, never cut for its own sake, no clone, and no hidden
			      library call */
	bool gives_sequels : 1;
	bool lacks_exit : 1;
	bool has_unknown_periods : 1; /* as the trace's function has it */
	bool was_disabled : 1;
	bool is_root : 1;          /* the trace's call filter keeps its calls, whoever makes them */
	bool is_inside_root : 1;   /* likewise for the selection's `inside` */
	bool is_partly_hidden : 1; /* the selection leaves out some of its profile's durations */
};

struct luge_function_origin {
	const struct luge_tracefile *trace;
	uint32_t id;
};

/* Set the first three members, and zero the rest. */
struct luge_function_infos {
	struct luge_catalog *catalog;
	enum luge_scope scope; /* in place of the query's, for which calls give items */
	/* If so, functions are numbered by `origins`, and otherwise by the recording. */
	bool has_own_numbers;
	LUGE_ARRAY(struct luge_function_origin) origins;
	struct luge_map numbers; /* from a function's hash to its index in `origins`, plus one */

	const struct luge_tracefile *trace;
	size_t page_count; /* none of the later ones is in use */
	struct luge_function_info *pages[LUGE_FUNCTION_ID_LIMIT / LUGE_FUNCTION_INFOS_PER_PAGE];
};

/* Forgets the ids of the previous trace. */
void luge_function_infos_turn_to(struct luge_function_infos *infos,
				 const struct luge_tracefile *trace);
void luge_function_infos_release(struct luge_function_infos *infos);

/* The info stays where it is until the next turn. Returns NULL when out of memory. */
struct luge_function_info *luge_function_info_of(struct luge_function_infos *infos, uint32_t id);

/* Returns NULL, or an info that is all zeros, for an id that has not been met. */
static inline struct luge_function_info *
luge_function_info_peek(const struct luge_function_infos *infos, uint32_t id)
{
	struct luge_function_info *page = infos->pages[id / LUGE_FUNCTION_INFOS_PER_PAGE];

	return page ? &page[id % LUGE_FUNCTION_INFOS_PER_PAGE] : NULL;
}

/* For an info that luge_function_info_of() has returned. */
static inline uint32_t *luge_open_on_own_stack(const struct luge_function_infos *infos,
					       const struct luge_function_info *info)
{
	return &infos->pages[info->original / LUGE_FUNCTION_INFOS_PER_PAGE]
			    [info->original % LUGE_FUNCTION_INFOS_PER_PAGE]
				    .open_on_own_stack;
}
