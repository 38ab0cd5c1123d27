#include "calls/checkpoint.h"

size_t luge_calls_checkpoint_count(const struct luge_calls *calls)
{
	const struct luge_stacks *stacks = &calls->stacks;
	const struct luge_stack *current = calls->current;
	size_t count =
		luge_stack_slot_count(&stacks->own) + stacks->dormant.count + stacks->slot_count;

	if (current != &stacks->own)
		count += luge_stack_slot_count(current) - current->counted_slots;
	return count;
}

static struct luge_slot describe_frame(const struct luge_frame *frame, uint64_t ticks)
{
	unsigned kind = frame->state ? LUGE_SLOT_OPEN_TAIL : LUGE_SLOT_OPEN;

	return luge_slot_make(luge_slot_word(kind, frame->function), frame->sp, ticks);
}

struct luge_slot *luge_calls_describe_stack(const struct luge_calls *calls,
					    const struct luge_stack *stack, struct luge_slot *slot)
{
	const struct luge_calls_observer *observer = calls->observer;

	if (stack->kind != LUGE_STACK_INFERRED && !stack->is_gone)
		*slot++ = luge_slot_make_stack(stack->kind, stack->range.low,
					       stack->range.high - stack->range.low);
	for (size_t depth = 1; depth <= stack->depth; depth++)
		*slot++ = describe_frame(&stack->frames[depth],
					 observer && observer->stamp
						 ? observer->stamp(observer, stack, depth)
						 : calls->last_ticks);
	return slot;
}

/* Describes the stacks of a list from `stack` back to the first, except the current stack. */
static struct luge_slot *describe_since(const struct luge_calls *calls, struct luge_stack *stack,
					struct luge_slot *slots)
{
	for (; stack; stack = TAILQ_PREV(stack, luge_stack_list, link)) {
		if (stack != calls->current)
			slots = luge_calls_describe_stack(calls, stack, slots);
	}
	return slots;
}

void luge_calls_checkpoint(const struct luge_calls *calls, struct luge_slot *slots)
{
	const struct luge_stacks *stacks = &calls->stacks;

	/* The order matters: a frame on one stack can prove another stack dead. */
	slots = luge_calls_describe_stack(calls, &stacks->own, slots);
	slots = luge_dormant_describe(&stacks->dormant, stacks->dormant.count, slots);
	slots = describe_since(calls, TAILQ_LAST(&stacks->idle, luge_stack_list), slots);
	slots = describe_since(calls, TAILQ_LAST(&stacks->active, luge_stack_list), slots);
	if (calls->current != &stacks->own)
		luge_calls_describe_stack(calls, calls->current, slots);
}

static struct luge_slot *describe_recent(const struct luge_calls *calls, struct luge_slot *slots,
					 size_t room)
{
	struct luge_stack *stack = TAILQ_FIRST(&calls->stacks.active), *oldest = NULL;
	bool is_on_other = calls->current != &calls->stacks.own;
	size_t count = is_on_other ? luge_stack_slot_count(calls->current) : 0;

	if (count > room)
		return slots;
	for (size_t rank = 0; stack && rank < LUGE_RECENT_STACKS; rank++) {
		count += stack == calls->current ? 0 : luge_stack_slot_count(stack);
		if (count > room)
			break;
		oldest = stack;
		stack = TAILQ_NEXT(stack, link);
	}
	slots = describe_since(calls, oldest, slots);
	return is_on_other ? luge_calls_describe_stack(calls, calls->current, slots) : slots;
}

size_t luge_calls_checkpoint_within(const struct luge_calls *calls, struct luge_slot *slots,
				    size_t room)
{
	size_t count = luge_calls_checkpoint_count(calls);
	const struct luge_stack *own = &calls->stacks.own;
	struct luge_stack outer = *own;
	struct luge_slot *next;
	size_t inner_count;

	if (count <= room) {
		luge_calls_checkpoint(calls, slots);
		return count;
	}
	outer.depth = LUGE_MIN(outer.depth, (room - 1) / 2);
	inner_count = LUGE_MIN(own->depth - outer.depth, (room - 1) / 2);
	next = luge_calls_describe_stack(calls, &outer, slots);
	for (size_t depth = own->depth - inner_count + 1; depth <= own->depth; depth++)
		*next++ = describe_frame(&own->frames[depth], calls->last_ticks);
	return (size_t)(describe_recent(calls, next, room - (size_t)(next - slots)) - slots);
}
