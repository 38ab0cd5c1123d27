#include "calls/open_calls.h"
#include "calls/checkpoint.h"

#include <errno.h>
#include <string.h>

struct luge_open_part {
	struct luge_input slots;
	uint64_t clock;
};

/* An entry is not aligned. So slots are made at the next multiple of 8, and then moved down. */
static struct luge_slot *begin_slots(struct luge_bytes *out, size_t count)
{
	uint8_t *room = luge_bytes_extend(out, count * sizeof(struct luge_slot) + sizeof(uint64_t));

	return room ? (struct luge_slot *)(void *)(room + -(uintptr_t)room % sizeof(uint64_t))
		    : NULL;
}

static void end_slots(struct luge_bytes *out, const struct luge_slot *slots, size_t count)
{
	out->size -= sizeof(uint64_t);
	memmove(out->data + out->size - count * sizeof(*slots), slots, count * sizeof(*slots));
}

static void write_stack(const struct luge_calls *calls, const struct luge_stack *stack,
			struct luge_bytes *out)
{
	size_t count = luge_stack_slot_count(stack);
	struct luge_slot *slots = begin_slots(out, 1 + count);

	if (!slots)
		return;
	slots[0] = (struct luge_slot){.value = count,
				      .tag = (uint64_t)stack->id << 32 | LUGE_JOURNAL_STACK};
	luge_calls_describe_stack(calls, stack, slots + 1);
	end_slots(out, slots, 1 + count);
}

static void write_list(const struct luge_calls *calls, const struct luge_stack_list *list,
		       struct luge_bytes *out)
{
	for (const struct luge_stack *stack = TAILQ_FIRST(list); stack;
	     stack = TAILQ_NEXT(stack, link)) {
		if (stack != calls->current)
			write_stack(calls, stack, out);
	}
}

static void write_rows(struct luge_dormant *dormant, bool whole, struct luge_bytes *out)
{
	size_t count = whole ? dormant->count : dormant->changed_count;
	struct luge_slot *slots = begin_slots(out, count);

	dormant->changed_count = 0;
	if (!slots)
		return;
	luge_dormant_describe(dormant, count, slots);
	end_slots(out, slots, count);
}

void luge_open_calls_write(struct luge_profiler *profiler, bool whole, struct luge_bytes *out)
{
	const struct luge_slot clock = {.value = profiler->now, .tag = LUGE_JOURNAL_CLOCK};
	struct luge_calls *calls = profiler->calls;
	struct luge_stacks *stacks = &calls->stacks;

	luge_bytes_put(out, &clock, sizeof(clock));
	write_stack(calls, &stacks->own, out);
	write_rows(&stacks->dormant, whole, out);
	for (const struct luge_stack *stack; (stack = luge_stacks_take_changed(stacks));) {
		if (!whole && stack != calls->current)
			write_stack(calls, stack, out);
	}
	if (whole) {
		write_list(calls, &stacks->idle, out);
		write_list(calls, &stacks->active, out);
	}
	if (calls->current != &stacks->own)
		write_stack(calls, calls->current, out);
}

void luge_open_calls_init(struct luge_open_calls *open, struct luge_allocator *allocator)
{
	*open = (struct luge_open_calls){.numbers.allocator = allocator,
					 .rows.allocator = allocator};
}

void luge_open_calls_release(struct luge_open_calls *open)
{
	struct luge_allocator *allocator = open->numbers.allocator;

	luge_release(allocator, open->parts, open->capacity * sizeof(*open->parts));
	luge_map_release(&open->numbers);
	luge_bytes_release(&open->rows);
	luge_open_calls_init(open, allocator);
}

static int replace_part(struct luge_open_calls *open, uint32_t id, struct luge_input slots)
{
	uint32_t *number = luge_map_insert(&open->numbers, id);

	if (!number || luge_reserve(open->numbers.allocator, (void *)&open->parts, &open->capacity,
				    open->count + 1, sizeof(*open->parts)) < 0)
		return -ENOMEM;
	if (!*number)
		*number = (uint32_t)++open->count;
	open->parts[*number - 1] = (struct luge_open_part){.slots = slots, .clock = open->clock};
	open->current = *number;
	return 0;
}

static bool take_slot(struct luge_input *slots, struct luge_slot *slot)
{
	luge_input_copy(slots, slot, sizeof(*slot));
	return !slots->failed;
}

int luge_open_calls_read(struct luge_open_calls *open, struct luge_input slots)
{
	const struct luge_input all = slots;
	struct luge_slot slot;
	int error = 0;

	/* An entry of format 1.0 has one checkpoint for all stacks. */
	if (!take_slot(&slots, &slot) || luge_slot_kind(&slot) != LUGE_JOURNAL_CLOCK) {
		luge_open_calls_release(open);
		return replace_part(open, 0, all);
	}
	open->clock = slot.value;
	while (!error && take_slot(&slots, &slot)) {
		size_t count = (size_t)LUGE_MIN(slot.value, slots.size / sizeof(slot));
		struct luge_input part = {.size = count * sizeof(slot)};

		if (luge_slot_is_stack_row(&slot))
			luge_bytes_put(&open->rows, &slot, sizeof(slot));
		if (luge_slot_kind(&slot) != LUGE_JOURNAL_STACK)
			continue;
		part.data = luge_input_take(&slots, part.size);
		error = replace_part(open, (uint32_t)(slot.tag >> 32), part);
	}
	return open->rows.failed ? -ENOMEM : error;
}

/* A frame has twice its age in place of a time, and has aged since its entry was written. */
static void put_part(const struct luge_open_calls *open, size_t index, struct luge_bytes *out)
{
	struct luge_open_part part = open->parts[index];

	for (struct luge_slot slot; take_slot(&part.slots, &slot);) {
		if (luge_slot_kind(&slot) < LUGE_SLOT_FIRST_UNTIMED)
			slot = luge_slot_make((uint32_t)slot.tag, luge_slot_sp(&slot),
					      luge_slot_ticks(&slot) +
						      2 * (open->clock - part.clock));
		luge_bytes_put(out, &slot, sizeof(slot));
	}
}

/* The thread's own stack is the first part, and the current one must come last. */
void luge_open_calls_gather(const struct luge_open_calls *open, struct luge_bytes *out)
{
	for (size_t i = 0; i < open->count; i++) {
		if (!i || i + 1 != open->current)
			put_part(open, i, out);
	}
	if (open->current > 1)
		put_part(open, open->current - 1, out);
	luge_bytes_put(out, open->rows.data, open->rows.size);
}
