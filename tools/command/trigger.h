/* What a snapshot says about the call that set its trigger off. */
#pragma once

#include "lib/recording/recording.h"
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

/* The slow calls that matched a trigger and have no snapshot. */
struct luge_missed {
	uint64_t held_back;
	uint64_t replaced;
	uint64_t worst_ns;          /* 0 if it is not known */
	const char *worst_function; /* or NULL */
};

/* Of the selected processes. The name lasts as long as the recording. */
struct luge_missed luge_missed_in(struct luge_recording *recording,
				  const struct luge_selection *selection);
/* In plain words, to be freed; or NULL if there are none. */
char *luge_missed_text(const struct luge_missed *missed);
void luge_missed_add_fields(const struct luge_missed *missed, struct luge_document *document);
