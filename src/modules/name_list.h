/*
 * A setting that names functions for some purpose. Its patterns that match nothing are reported,
 * as the name filter's are. Callers hold the registry's lock.
 */
#pragma once

#include "modules/module.h"

struct luge_name_list {
	const char *variable;
	/* To follow the warning that the name filter leaves out all that it names; or "". */
	const char *if_left_out;
	struct luge_name_filter filter; /* a pattern for each item, in order */
	struct luge_name_list *next;
};

/* Makes an empty list, which must last for ever. */
void luge_name_list_init(struct luge_name_list *list, const char *variable);
/* Both return 0, or -EINVAL with a problem. `text` is a comma-separated list, or NULL. */
int luge_name_list_add_all(struct luge_name_list *list, const char *text,
			   struct luge_problem *problem);
int luge_name_list_add(struct luge_name_list *list, struct luge_span pattern,
		       struct luge_problem *problem);

/* Every list, in the order in which they were made. */
const struct luge_name_list *luge_name_lists(void);

/*
 * Calls `visit` for each function of the module that the list names, while the patterns'
 * `matched_last` are for that function. Warns if the name filter selects none of them. Returns how
 * many there were.
 */
size_t luge_name_list_each(struct luge_name_list *list, struct luge_module *module,
			   void (*visit)(struct luge_function *function, uint32_t id));
