/* What the program said during one call: its marks and events, and the texts of its callees. */
#pragma once

#include "lib/reader/item.h"

/* Of each sort, so many are kept, the earliest first. The rest are only counted. */
#define LUGE_NOTES_MAX 100

struct luge_noted_mark {
	uint64_t at_ns;
	struct luge_annotation annotation;
};

/* A call with at least one string. */
struct luge_noted_callee {
	uint64_t at_ns;
	uint32_t function;
	struct luge_capture capture;
};

/* Zero it to begin. */
struct luge_notes {
	LUGE_ARRAY(struct luge_noted_mark) marks;
	LUGE_ARRAY(struct luge_noted_callee) callees;
	uint64_t mark_count;
	uint64_t callee_count;
};

/* These three copy what they keep, and return 0 or -ENOMEM. */
int luge_notes_add_mark(struct luge_notes *notes, uint64_t at_ns,
			const struct luge_annotation *annotation);
int luge_notes_add_callee(struct luge_notes *notes, uint64_t at_ns, uint32_t function,
			  const struct luge_capture *capture);
/* `functions` is as an analysis's merge has it. */
int luge_notes_merge(struct luge_notes *notes, const struct luge_notes *later,
		     const uint32_t *functions);

void luge_notes_release(struct luge_notes *notes);
