/* Which functions are to be recorded. It can change at run time, under the registry's lock. */
#pragma once

#include "options/name_filter.h"
#include "options/settings.h"

struct luge_selected {
	struct luge_name_filter filter;
	bool disables_new_modules; /* the program is patching functions one by one */
};

extern LUGE_HIDDEN struct luge_selected luge_selected;

/* Reads the name filter's settings. Returns 0, or a negative errno value with a problem. */
int luge_selected_load(const struct luge_settings *settings, struct luge_problem *problem);
