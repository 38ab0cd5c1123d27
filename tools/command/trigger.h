/* What a snapshot says about the call that set its trigger off. */
#pragma once

#include "lib/render/json.h"
#include "lib/trace/tracefile.h"

/*
 * Both take a trace that has a trigger, and how much of the call's end was read: a ring and its
 * other snapshots can have more of it than that one file.
 */

/* One sentence with no line break, to standard output. */
void luge_trigger_print_coverage(const struct luge_tracefile *trace, uint64_t covered_ns);
/* As members of the object that is open. */
void luge_trigger_print_json(const struct luge_tracefile *trace, uint64_t covered_ns,
			     struct luge_json *json);
