/* Filters in the syntax of clang's -fxray-attr-list: [always], [never], fun:GLOB and src:GLOB
 * lines. */
#pragma once

#include "options/name_filter.h"
#include "options/settings.h"

/* Returns 0, or a negative errno value with a problem that gives the name and the line. */
int luge_name_filter_parse_file(struct luge_name_filter *filter, const char *name,
				struct luge_span content, struct luge_problem *problem);

/* Adds all that the settings ask for, the filter file included. Returns as above. */
int luge_name_filter_add_settings(struct luge_name_filter *filter,
				  const struct luge_settings *settings,
				  struct luge_problem *problem);
