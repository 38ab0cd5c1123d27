/* Calls that one read has chosen, for a later read of the same selection to recognise. */
#pragma once

#include "lib/reader/item.h"

struct luge_call_span {
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread;
	uint64_t first; /* the positions of its two items */
	uint64_t last;
	uint32_t nesting; /* how many calls of the wanted functions it is inside */
	uint32_t stack;
	uint32_t label; /* the chooser's to use */
	bool entered;
};

/* Zero it, append the spans, and seal it. Several threads may then search it. */
struct luge_call_set {
	LUGE_ARRAY(struct luge_call_span) spans;
	struct luge_map indexes; /* in `spans`, by key */
};

/* Begins the span of a call that is entered. */
static inline struct luge_call_span
luge_call_span_of(const struct luge_item *turn, const struct luge_item *item, uint32_t nesting)
{
	return (struct luge_call_span){.trace = turn->trace,
				       .thread = turn->thread,
				       .first = item->position,
				       .nesting = nesting,
				       .stack = item->enter.stack,
				       .entered = item->entered};
}

/* A hash that tells a call from all others, by what is known as it is entered. */
uint64_t luge_call_span_key(const struct luge_call_span *span);

/* Orders spans by thread, as the recording has them, and then by where they begin. */
int luge_call_spans_compare(const struct luge_call_span *a, const struct luge_call_span *b);

/* Returns 0 or -ENOMEM. */
int luge_call_set_seal(struct luge_call_set *set);
void luge_call_set_release(struct luge_call_set *set);

/* The chosen call that is being entered, or NULL. An inherited one is entered within its span. */
const struct luge_call_span *luge_call_set_find(const struct luge_call_set *set,
						const struct luge_call_span *entering,
						bool is_inherited);
