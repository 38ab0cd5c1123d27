/*
 * The stacks that one thread has run on, and which of them a stack pointer belongs to.
 * Addresses are cut to LUGE_SP_MASK throughout.
 */
#pragma once

#include "base/allocator.h"
#include "format/slot.h"

enum {
	/*
	 * A stack pointer this near an inferred stack is on it. The figure lies between a frame
	 * with a few path buffers and the smallest stack that coroutine libraries commonly use.
	 */
	LUGE_STACK_REACH_BYTES = 12 * 1024,
};

struct luge_frame {
	uint64_t sp;
	uint32_t function;
	uint8_t state;         /* private to calls.c; 0 for a frame that is simply running */
	bool is_cut;           /* its exit will not be seen, so it ends as soon as it is on top */
	uint16_t tail_callers; /* how many of the frames just below reached this one by a jump */
};

struct luge_stack {
	uint64_t low;
	uint64_t high; /* exclusive */
	enum luge_stack_kind kind;
	/* Small, 0 for the thread's own stack, and reused once this stack is gone. */
	uint32_t id;
	/* frames[1] to frames[depth] are open. frames[0] lies above every stack pointer. */
	struct luge_frame *frames;
	size_t depth;
	size_t capacity;
	struct luge_stack *next_spare;
};

struct luge_stacks {
	struct luge_allocator *allocator;
	struct luge_stack own;
	/* By address, and disjoint. They may lie inside `own`, as arrays in its frames. */
	struct luge_stack **others;
	size_t count;
	size_t capacity;
	struct luge_stack *spares;
	uint32_t last_id;
};

/* Returns 0 or -ENOMEM. */
int luge_stacks_init(struct luge_stacks *stacks, struct luge_allocator *allocator);
void luge_stacks_release(struct luge_stacks *stacks);

/* The index of the first of `others` that ends above the address, or `count`. */
size_t luge_stacks_search(const struct luge_stacks *stacks, uint64_t address);

/*
 * The stack that holds `sp`, or NULL. An inferred stack grows to take in a near address.
 * `index` is what luge_stacks_search() gave for `sp`.
 */
struct luge_stack *luge_stacks_find(struct luge_stacks *stacks, size_t index, uint64_t sp);

/* Adds a stack that overlaps none of `others`. Returns NULL when out of memory. */
struct luge_stack *luge_stacks_add(struct luge_stacks *stacks, enum luge_stack_kind kind,
				   uint64_t low, uint64_t high);
/* Removes one of `others`, which has no open frame. */
void luge_stacks_remove(struct luge_stacks *stacks, struct luge_stack *stack);

/* Makes room for one more frame. Returns 0 or -ENOMEM. */
int luge_stacks_reserve_frame(struct luge_stacks *stacks, struct luge_stack *stack);

static inline bool luge_stack_holds(const struct luge_stack *stack, uint64_t address)
{
	return address >= stack->low && address < stack->high;
}
