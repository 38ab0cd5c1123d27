/* What a snapshot says about the call that set its trigger off. */
#pragma once

#include "lib/render/document.h"
#include "lib/trace/tracefile.h"

/*
 * Both take a trace that has a trigger, and how much of the call's end was read: a ring and its
 * other snapshots can have more of it than that one file.
 */

/* One sentence, which continues the latest line. */
void luge_trigger_append_coverage(const struct luge_tracefile *trace, uint64_t covered_ns,
				  struct luge_document *document);
/* To the object that is open. */
void luge_trigger_add_fields(const struct luge_tracefile *trace, uint64_t covered_ns,
			     struct luge_document *document);
