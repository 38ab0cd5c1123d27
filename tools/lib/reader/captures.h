/* Gathers a thread's capture slots, and hands each set to the entry or exit that it precedes. */
#pragma once

#include "calls/stacks.h"
#include "format/strings.h"

struct luge_string {
	struct luge_string_head head;
	char text[LUGE_STRING_MAX_BYTES + 1]; /* untrusted, and terminated */
};

/* Registers and addresses as they were recorded. What did not all arrive is left off the end. */
struct luge_capture {
	uint64_t arguments[LUGE_ARGUMENTS_MAX];
	unsigned argument_count;
	bool has_result;
	uint64_t result;
	uint64_t callers[LUGE_CALLERS_MAX]; /* return addresses, the innermost first */
	unsigned caller_count;
	unsigned string_count;
	struct luge_string strings[LUGE_ARGUMENTS_MAX]; /* in the order of their arguments */
};

/* For a library call that takes a lock: the id of the thread that held it, or 0 if not known. */
static inline uint32_t luge_capture_holder(const struct luge_capture *capture)
{
	return capture->argument_count > 1 ? (uint32_t)capture->arguments[1] : 0;
}

enum {
	/*
	 * A signal handler can interrupt the writing of a capture, so each level of nesting needs
	 * one.
	 */
	LUGE_WAITING_CAPTURES_MAX = 16,
};

struct luge_waiting_capture {
	struct luge_slot last; /* of its slots so far */
	/* The index of the slot that continues the string after the whole ones, or 0. */
	unsigned next_piece;
	struct luge_capture capture;
};

/* Zero it to begin. */
struct luge_captures {
	size_t waiting_count;
	struct luge_waiting_capture waiting[LUGE_WAITING_CAPTURES_MAX]; /* the oldest first */
};

void luge_captures_add(struct luge_captures *captures, const struct luge_slot *slot);
/*
 * Takes out the set that waits for this event. Returns 0 with a capture to free, which is NULL if
 * there is none, or -ENOMEM.
 */
int luge_captures_claim(struct luge_captures *captures, const struct luge_slot *event,
			struct luge_capture **capture);
/* Forgets the sets whose frames are dead, given an event and the stack that it was on. */
void luge_captures_expire(struct luge_captures *captures, const struct luge_slot *event,
			  const struct luge_stack *stack);
