/* One item of LUGE_ARGS, which is GLOB or GLOB/N, or of LUGE_STRINGS, which is GLOB/N. */
#pragma once

#include "options/name_filter.h"

struct luge_argument_choice {
	struct luge_span glob;
	unsigned count; /* for LUGE_STRINGS, which argument, from 1 */
};

/* Both return 0 or -EINVAL. The glob of an empty item is empty. */
int luge_argument_choice_parse(struct luge_argument_choice *choice, struct luge_span text);
int luge_string_choice_parse(struct luge_argument_choice *choice, struct luge_span text);
