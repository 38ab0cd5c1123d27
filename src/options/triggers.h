/* LUGE_SNAPSHOT_ON: a comma-separated list of GLOB>DURATION or GLOB. */
#pragma once

#include "options/name_filter.h"

enum {
	LUGE_TRIGGERS_MAX = 64,
};

struct luge_trigger {
	struct luge_span text; /* as typed */
	struct luge_span glob;
	uint64_t min_ns;
};

struct luge_triggers {
	size_t count;
	struct luge_trigger items[LUGE_TRIGGERS_MAX];
};

/* The spans point into the list, which may be NULL. Returns 0, or -EINVAL with what is accepted. */
int luge_triggers_parse(struct luge_triggers *triggers, const char *list,
			struct luge_problem *problem);
