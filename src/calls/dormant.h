/*
 * The bounds of declared stacks that have had no open call for a long time. Nothing says whether
 * their coroutines are over, so the bounds are kept, in bounded memory: stacks of one size at even
 * distances, as an arena or mmap lays them out, make up one row.
 */
#pragma once

#include <sys/queue.h>

#include "base/allocator.h"
#include "calls/intervals.h"
#include "format/slot.h"

enum {
	/* Beyond this many rows, the least recently changed is dropped. */
	LUGE_DORMANT_ROWS_MAX = 8192,
	/* Set in the id of a LUGE_SLOT_STACK that stands for a row. */
	LUGE_STACK_ROW_FLAG = 1 << 23,
};

TAILQ_HEAD(luge_stack_rows, luge_stack_row);

struct luge_dormant {
	struct luge_allocator *allocator;
	struct luge_interval *root;
	struct luge_stack_rows rows; /* most recently changed first */
	size_t count;
	size_t changed_count; /* leading rows that have changed; the owner may reset it */
};

/* The structure must not be moved afterwards. */
void luge_dormant_init(struct luge_dormant *dormant, struct luge_allocator *allocator);
void luge_dormant_release(struct luge_dormant *dormant);

/* Both replace the stacks that they overlap. Out of memory, some stacks are dropped. */
void luge_dormant_add(struct luge_dormant *dormant, uint64_t low, uint64_t high);
void luge_dormant_add_row(struct luge_dormant *dormant, const struct luge_slot *slot);

/* Returns whether a dormant stack contains the address, and if so gives its bounds. */
bool luge_dormant_find(const struct luge_dormant *dormant, uint64_t address,
		       struct luge_interval *bounds);

/* Writes a slot for each of the `count` rows that changed last. Returns the end. */
struct luge_slot *luge_dormant_describe(const struct luge_dormant *dormant, size_t count,
					struct luge_slot *slots);

static inline bool luge_slot_is_stack_row(const struct luge_slot *slot)
{
	return luge_slot_kind(slot) == LUGE_SLOT_STACK &&
	       luge_slot_function(slot) & LUGE_STACK_ROW_FLAG;
}
