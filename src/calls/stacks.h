/*
 * The stacks that one thread has run on, and which of them a stack pointer belongs to.
 * Addresses are cut to LUGE_SP_MASK throughout.
 */
#pragma once

#include "base/macros.h"
#include "calls/dormant.h"

enum {
	/*
	 * A stack pointer this near an inferred stack is on it. The figure lies between a frame
	 * with a few path buffers and the smallest stack that coroutine libraries commonly use.
	 */
	LUGE_STACK_REACH_BYTES = 12 * 1024,
	/* This many declared stacks with no open call keep their ids. Older ones become dormant. */
	LUGE_IDLE_STACKS_MAX = 128,
	/* This many of the most recently used stacks count as active, and the rest as parked. */
	LUGE_RECENT_STACKS = 16,
	/* Bounds what a hostile trace can make a reader allocate. */
	LUGE_FRAMES_MAX = 1 << 24,
};

enum luge_frame_state {
	LUGE_FRAME_RUNNING,
	LUGE_FRAME_JUMPING, /* it tail-called a traced function, whose entry has not come yet */
	LUGE_FRAME_JUMPED,  /* the next frame is the function that it tail-called */
};

struct luge_frame {
	uint64_t sp;
	uint32_t function;
	uint8_t state;        /* enum luge_frame_state */
	bool is_cut;          /* its exit will not be seen, so it ends as soon as it is on top */
	uint8_t tail_callers; /* how many of the frames just below reached this one by a jump */
	/* These two are kept only when there is no observer. See luge_calls_age_of(). */
	bool is_entered; /* its entry was among the slots */
	uint64_t unpaused_entry_ticks;
};

struct luge_stack {
	struct luge_interval range;
	enum luge_stack_kind kind;
	/* Small, 0 for the thread's own stack, and reused once this stack is gone. */
	uint32_t id;
	/* frames[1] to frames[depth] are open. frames[0] lies above every stack pointer. */
	struct luge_frame *frames;
	size_t depth;
	size_t capacity;
	size_t counted_slots; /* its part of `slot_count` */
	TAILQ_ENTRY(luge_stack) link;
	struct luge_stack *next_changed;
	bool is_changed;
	bool is_idle;
	bool is_gone;
	bool is_in_frame;   /* it lies in a frame of the thread's own stack */
	bool is_summarised; /* private to calls.c; cleared whenever the stack is used */
};

TAILQ_HEAD(luge_stack_list, luge_stack);

struct luge_stacks {
	struct luge_allocator *allocator;
	struct luge_stack own;
	/* The other stacks, which are disjoint. Each is in one of two lists, the latest used first.
	 */
	struct luge_interval *root;
	struct luge_stack_list active;
	struct luge_stack_list idle;
	size_t count;
	size_t idle_count;
	size_t slot_count; /* slots that describe the stacks, as last counted */
	struct luge_stack *changed;
	struct luge_dormant dormant;
	struct luge_stack_list spares;
	uint32_t last_id;
};

/* Returns 0 or -ENOMEM. The structure must not be moved afterwards. */
int luge_stacks_init(struct luge_stacks *stacks, struct luge_allocator *allocator);
void luge_stacks_release(struct luge_stacks *stacks);

/* The first stack other than `own` that ends above the address, or NULL. */
struct luge_stack *luge_stacks_above(const struct luge_stacks *stacks, uint64_t address);

/*
 * Returns the stack that contains `sp`, and makes it the most recently used. That may revive a
 * dormant stack, grow an inferred one to take in a near address, or add a new one. Returns NULL
 * when out of memory.
 */
struct luge_stack *luge_stacks_use(struct luge_stacks *stacks, uint64_t sp);

/* Adds a stack that overlaps none but `own`. Returns NULL when out of memory. */
struct luge_stack *luge_stacks_add(struct luge_stacks *stacks, enum luge_stack_kind kind,
				   uint64_t low, uint64_t high);
/* Removes a stack other than `own`, with its frames. */
void luge_stacks_remove(struct luge_stacks *stacks, struct luge_stack *stack);

/*
 * Call it when the thread has left a stack, or has ended frames on one that it is not on. With no
 * open frame, an inferred stack is removed, and a declared one is idle.
 */
void luge_stacks_set_aside(struct luge_stacks *stacks, struct luge_stack *stack);

/* Returns, one at a time, the stacks added, set aside or removed since last returned; then NULL. */
struct luge_stack *luge_stacks_take_changed(struct luge_stacks *stacks);

static inline bool luge_stack_is_full(const struct luge_stack *stack)
{
	return stack->depth >= LUGE_FRAMES_MAX;
}

/* Makes room for one more frame. Returns 0, or -ENOMEM, which a full stack gives too. */
int luge_stacks_reserve_frame(struct luge_stacks *stacks, struct luge_stack *stack);

/* The bounds that a LUGE_SLOT_STACK gives, in the address bits that slots have. */
static inline struct luge_interval luge_declared_bounds(const struct luge_slot *slot)
{
	uint64_t high = (slot->value + luge_slot_stack_bytes(slot)) & LUGE_SP_MASK;

	return (struct luge_interval){.low = high - LUGE_MIN(high, luge_slot_stack_bytes(slot)),
				      .high = high};
}

static inline bool luge_slot_declares_coroutine(const struct luge_slot *slot)
{
	return luge_slot_is_stack_row(slot) || (luge_slot_kind(slot) == LUGE_SLOT_STACK &&
						luge_slot_function(slot) == LUGE_STACK_COROUTINE);
}

/* Whether a slot of this kind has a stack pointer. */
static inline bool luge_slot_has_frame(unsigned kind)
{
	return kind >= LUGE_SLOT_EXIT && kind <= LUGE_SLOT_OPEN_TAIL;
}

static inline bool luge_stack_contains(const struct luge_stack *stack, uint64_t address)
{
	return address >= stack->range.low && address < stack->range.high;
}

/* Whether another thread could run on it. */
static inline bool luge_stack_is_coroutine(const struct luge_stack *stack)
{
	return stack->kind == LUGE_STACK_COROUTINE || stack->kind == LUGE_STACK_INFERRED;
}

/* How many slots it takes in a checkpoint. */
static inline size_t luge_stack_slot_count(const struct luge_stack *stack)
{
	return stack->is_gone ? 0 : stack->depth + (stack->kind != LUGE_STACK_INFERRED);
}
