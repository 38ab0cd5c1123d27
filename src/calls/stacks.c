#include "calls/stacks.h"

#include <errno.h>

int luge_stacks_reserve_frame(struct luge_stacks *stacks, struct luge_stack *stack)
{
	int error;

	if (luge_stack_is_full(stack))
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
	TAILQ_INIT(&stacks->active);
	TAILQ_INIT(&stacks->idle);
	TAILQ_INIT(&stacks->spares);
	luge_dormant_init(&stacks->dormant, allocator);
	return luge_stacks_reserve_frame(stacks, &stacks->own);
}

static void release_frames(struct luge_stacks *stacks, struct luge_stack *stack)
{
	luge_release(stacks->allocator, stack->frames, stack->capacity * sizeof(*stack->frames));
}

static void release_list(struct luge_stacks *stacks, struct luge_stack_list *list)
{
	for (struct luge_stack *stack = TAILQ_FIRST(list), *next; stack; stack = next) {
		next = TAILQ_NEXT(stack, link);
		release_frames(stacks, stack);
		luge_release(stacks->allocator, stack, sizeof(*stack));
	}
}

void luge_stacks_release(struct luge_stacks *stacks)
{
	release_list(stacks, &stacks->active);
	release_list(stacks, &stacks->idle);
	release_list(stacks, &stacks->spares);
	release_frames(stacks, &stacks->own);
	luge_dormant_release(&stacks->dormant);
	*stacks = (struct luge_stacks){0};
}

static struct luge_stack *stack_of(struct luge_interval *range)
{
	return range ? LUGE_CONTAINER_OF(range, struct luge_stack, range) : NULL;
}

struct luge_stack *luge_stacks_above(const struct luge_stacks *stacks, uint64_t address)
{
	return stack_of(luge_intervals_search(stacks->root, address).above);
}

static void mark_changed(struct luge_stacks *stacks, struct luge_stack *stack)
{
	stacks->slot_count += luge_stack_slot_count(stack) - stack->counted_slots;
	stack->counted_slots = luge_stack_slot_count(stack);
	if (stack->is_changed)
		return;
	stack->is_changed = true;
	stack->next_changed = stacks->changed;
	stacks->changed = stack;
}

struct luge_stack *luge_stacks_take_changed(struct luge_stacks *stacks)
{
	struct luge_stack *stack = stacks->changed;

	if (stack) {
		stacks->changed = stack->next_changed;
		stack->is_changed = false;
	}
	return stack;
}

static void unlist(struct luge_stacks *stacks, struct luge_stack *stack)
{
	struct luge_stack_list *list = stack->is_idle ? &stacks->idle : &stacks->active;

	TAILQ_REMOVE(list, stack, link);
	stacks->idle_count -= stack->is_idle;
	stack->is_idle = stack->is_summarised = false;
}

static struct luge_stack *activate(struct luge_stacks *stacks, struct luge_stack *stack)
{
	unlist(stacks, stack);
	TAILQ_INSERT_HEAD(&stacks->active, stack, link);
	return stack;
}

struct luge_stack *luge_stacks_use(struct luge_stacks *stacks, uint64_t sp)
{
	struct luge_neighbours neighbours = luge_intervals_search(stacks->root, sp);
	struct luge_stack *above = stack_of(neighbours.above);
	struct luge_stack *below = stack_of(neighbours.below);
	struct luge_interval bounds;

	if (above && sp >= above->range.low)
		return activate(stacks, above);
	if (luge_stack_contains(&stacks->own, sp))
		return &stacks->own;
	if (luge_dormant_find(&stacks->dormant, sp, &bounds) &&
	    (!above || bounds.high <= above->range.low) &&
	    (!below || bounds.low >= below->range.high))
		return luge_stacks_add(stacks, LUGE_STACK_COROUTINE, bounds.low, bounds.high);
	if (above && above->kind == LUGE_STACK_INFERRED &&
	    above->range.low - sp <= LUGE_STACK_REACH_BYTES) {
		above->range.low = sp;
		return activate(stacks, above);
	}
	if (below && below->kind == LUGE_STACK_INFERRED &&
	    sp - below->range.high <= LUGE_STACK_REACH_BYTES) {
		below->range.high = sp + 1;
		return activate(stacks, below);
	}
	return luge_stacks_add(stacks, LUGE_STACK_INFERRED, sp, sp + 1);
}

static struct luge_stack *take_spare(struct luge_stacks *stacks)
{
	struct luge_stack *stack = TAILQ_FIRST(&stacks->spares);

	if (stack) {
		TAILQ_REMOVE(&stacks->spares, stack, link);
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
	struct luge_stack *stack = take_spare(stacks);

	if (!stack)
		return NULL;
	stack->kind = kind;
	stack->range = (struct luge_interval){.low = low, .high = high};
	stack->is_gone = false;
	stack->is_in_frame = luge_stack_contains(&stacks->own, low);
	luge_intervals_insert(&stacks->root, &stack->range);
	TAILQ_INSERT_HEAD(&stacks->active, stack, link);
	stacks->count++;
	mark_changed(stacks, stack);
	return stack;
}

void luge_stacks_remove(struct luge_stacks *stacks, struct luge_stack *stack)
{
	luge_intervals_remove(&stacks->root, &stack->range);
	unlist(stacks, stack);
	stacks->count--;
	stack->depth = 0;
	stack->is_gone = true;
	TAILQ_INSERT_HEAD(&stacks->spares, stack, link);
	mark_changed(stacks, stack);
}

static void make_idle(struct luge_stacks *stacks, struct luge_stack *stack)
{
	struct luge_stack *oldest;

	unlist(stacks, stack);
	stack->is_idle = true;
	TAILQ_INSERT_HEAD(&stacks->idle, stack, link);
	if (++stacks->idle_count <= LUGE_IDLE_STACKS_MAX)
		return;
	oldest = TAILQ_LAST(&stacks->idle, luge_stack_list);
	luge_dormant_add(&stacks->dormant, oldest->range.low, oldest->range.high);
	luge_stacks_remove(stacks, oldest);
}

void luge_stacks_set_aside(struct luge_stacks *stacks, struct luge_stack *stack)
{
	if (stack == &stacks->own)
		return;
	mark_changed(stacks, stack);
	if (stack->depth)
		return;
	if (stack->kind == LUGE_STACK_INFERRED)
		luge_stacks_remove(stacks, stack);
	else if (stack->kind == LUGE_STACK_COROUTINE && !stack->is_in_frame)
		make_idle(stacks, stack);
}
