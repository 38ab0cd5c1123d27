/*
 * The last part of a journal's entry: the calls that are open, stack by stack. An entry has only
 * the stacks that have changed, so a parked coroutine costs nothing. See docs/format.md.
 */
#pragma once

#include "base/bytes.h"
#include "calls/profiler.h"

/* The kinds of slot that only a journal has. */
enum {
	LUGE_JOURNAL_CLOCK = 200, /* the value is the time that the entry's ages count back from */
	LUGE_JOURNAL_STACK =
		201, /* the upper half of the tag is an id; the value counts its slots */
	LUGE_JOURNAL_MARKS = 202, /* the value is a path's index, and the id its marks */
};

/* Out of memory, it sets `out->failed`. */
void luge_open_calls_write(struct luge_profiler *profiler, bool whole, struct luge_bytes *out);

/* The latest description of each stack, in a journal that is being read. */
struct luge_open_calls {
	struct luge_map numbers; /* by id: an index in `parts`, plus 1 */
	struct luge_open_part *parts;
	size_t count;
	size_t capacity;
	struct luge_bytes rows; /* the slots of dormant stacks, in order */
	uint32_t current;       /* as in `numbers` */
	uint64_t clock;
};

void luge_open_calls_init(struct luge_open_calls *open, struct luge_allocator *allocator);
/* Frees its memory and resets it to empty. */
void luge_open_calls_release(struct luge_open_calls *open);

/* Reads an entry's last part, which is untrusted and must outlive `open`. Returns 0 or -ENOMEM. */
int luge_open_calls_read(struct luge_open_calls *open, struct luge_input slots);
/* Appends a checkpoint for luge_profiler_resume(). Out of memory, it sets `out->failed`. */
void luge_open_calls_gather(const struct luge_open_calls *open, struct luge_bytes *out);
