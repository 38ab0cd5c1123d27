#include "format/stacks.h"

#include <errno.h>
#include <string.h>

#include "base/macros.h"

/* Bounds what a hostile trace can make a reader allocate. */
#define MAX_FRAMES ((size_t)1 << 24)

int luge_stacks_reserve_frame(struct luge_stacks *stacks, struct luge_stack *stack)
{
	int error;

	if (stack->depth >= MAX_FRAMES)
		return -ENOMEM;
	error = luge_reserve(stacks->allocator, (void *)&stack->frames, &stack->capacity,
			     stack->depth + 2, sizeof(*stack->frames));
	if (!error)
		stack->frames[0].sp = UINT64_MAX;
	return error;
}

int luge_stacks_init(struct luge_stacks *stacks, struct luge_allocator *allocator)
{
	*stacks = (struct luge_stacks){.allocator = allocator, .own.kind = LUGE_STACK_THREAD};
	return luge_stacks_reserve_frame(stacks, &stacks->own);
}

static void release_frames(struct luge_stacks *stacks, struct luge_stack *stack)
{
	luge_release(stacks->allocator, stack->frames, stack->capacity * sizeof(*stack->frames));
}

void luge_stacks_release(struct luge_stacks *stacks)
{
	while (stacks->count)
		luge_stacks_remove(stacks, stacks->others[stacks->count - 1]);
	while (stacks->spares) {
		struct luge_stack *stack = stacks->spares;

		stacks->spares = stack->next_spare;
		release_frames(stacks, stack);
		luge_release(stacks->allocator, stack, sizeof(*stack));
	}
	release_frames(stacks, &stacks->own);
	luge_release(stacks->allocator, (void *)stacks->others,
		     stacks->capacity * sizeof(struct luge_stack *));
	*stacks = (struct luge_stacks){0};
}

size_t luge_stacks_search(const struct luge_stacks *stacks, uint64_t address)
{
	size_t low = 0;
	size_t high = stacks->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (stacks->others[middle]->high > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

struct luge_stack *luge_stacks_find(struct luge_stacks *stacks, size_t index, uint64_t sp)
{
	struct luge_stack *above = index < stacks->count ? stacks->others[index] : NULL;
	struct luge_stack *below = index ? stacks->others[index - 1] : NULL;

	if (above && sp >= above->low)
		return above;
	if (luge_stack_holds(&stacks->own, sp))
		return &stacks->own;
	if (above && above->kind == LUGE_STACK_INFERRED &&
	    above->low - sp <= LUGE_STACK_REACH_BYTES) {
		above->low = sp;
		return above;
	}
	if (below && below->kind == LUGE_STACK_INFERRED &&
	    sp - below->high <= LUGE_STACK_REACH_BYTES) {
		below->high = sp + 1;
		return below;
	}
	return NULL;
}

static struct luge_stack *take_spare(struct luge_stacks *stacks)
{
	struct luge_stack *stack = stacks->spares;

	if (stack) {
		stacks->spares = stack->next_spare;
		return stack;
	}
	stack = luge_allocate(stacks->allocator, sizeof(*stack));
	if (!stack || luge_stacks_reserve_frame(stacks, stack) < 0) {
		luge_release(stacks->allocator, stack, sizeof(*stack));
		return NULL;
	}
	stack->id = ++stacks->last_id;
	return stack;
}

struct luge_stack *luge_stacks_add(struct luge_stacks *stacks, enum luge_stack_kind kind,
				   uint64_t low, uint64_t high)
{
	size_t index = luge_stacks_search(stacks, low);
	struct luge_stack *stack;

	if (luge_reserve(stacks->allocator, (void *)&stacks->others, &stacks->capacity,
			 stacks->count + 1, sizeof(struct luge_stack *)) < 0)
		return NULL;
	stack = take_spare(stacks);
	if (!stack)
		return NULL;
	stack->kind = kind;
	stack->low = low;
	stack->high = high;
	memmove((void *)&stacks->others[index + 1], (const void *)&stacks->others[index],
		(stacks->count++ - index) * sizeof(struct luge_stack *));
	stacks->others[index] = stack;
	return stack;
}

void luge_stacks_remove(struct luge_stacks *stacks, struct luge_stack *stack)
{
	size_t index = luge_stacks_search(stacks, stack->low);

	memmove((void *)&stacks->others[index], (const void *)&stacks->others[index + 1],
		(--stacks->count - index) * sizeof(struct luge_stack *));
	stack->depth = 0;
	stack->next_spare = stacks->spares;
	stacks->spares = stack;
}
