/* The part of a recording that a command looks at. */
#pragma once

#include "lib/trace/tracefile.h"
#include "options/name_filter.h"

/* A call that is left out gives its time to its nearest caller that is not. */
struct luge_selection {
	struct luge_name_filter functions;
	LUGE_ARRAY(uint64_t) pids;
	LUGE_ARRAY(const char *) threads; /* comma-separated ids, and globs on names */
	uint64_t from_ns;                 /* since the recording's start */
	uint64_t to_ns;
	uint64_t min_ns;
	uint64_t max_depth; /* 1 keeps only the outermost calls */
};

/* Selects everything. */
void luge_selection_init(struct luge_selection *selection);
void luge_selection_release(struct luge_selection *selection);

bool luge_selection_has_process(const struct luge_selection *selection,
				const struct luge_tracefile *trace);
bool luge_selection_has_thread(const struct luge_selection *selection,
			       const struct luge_tracefile_thread *thread);
