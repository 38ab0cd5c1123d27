/*
 * LUGE_MIN_TIME, LUGE_MAX_DEPTH and LUGE_INSIDE in trace mode: keeps the file small by taking out
 * the unwanted calls that begin and end in one buffer. What is left has the same calls otherwise.
 */
#pragma once

#include "calls/calls.h"

struct luge_call_filter {
	/* The slots that are kept, and for each entry among them what may become of its call. */
	struct luge_slot slots[LUGE_BUFFER_MAX_SLOTS];
	uint8_t fates[LUGE_BUFFER_MAX_SLOTS];
	size_t count;
};

/* As luge_calls_feed(), and adds to the sieve, which must have room for all of them. */
int luge_call_filter_feed(struct luge_call_filter *sieve, struct luge_calls *calls,
			  const struct luge_slot *slots, size_t count);
