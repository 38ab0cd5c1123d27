/* One item of LUGE_ARGS: GLOB or GLOB/N. */
#pragma once

#include "options/name_filter.h"

struct luge_argument_choice {
	struct luge_span glob;
	unsigned count;
};

/* Returns 0 or -EINVAL. The glob of an empty item is empty. */
int luge_argument_choice_parse(struct luge_argument_choice *choice, struct luge_span text);
