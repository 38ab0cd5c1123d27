#include "lib/reader/captures.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void forget(struct luge_captures *captures, struct luge_waiting_capture *set)
{
	const struct luge_waiting_capture *end = &captures->waiting[--captures->waiting_count];

	memmove(set, set + 1, (size_t)(end - set) * sizeof(*set));
}

static struct luge_waiting_capture *set_for(struct luge_captures *captures,
					    const struct luge_slot *slot)
{
	struct luge_waiting_capture *set;

	for (size_t i = captures->waiting_count; i--;) {
		if (luge_captures_are_siblings(&captures->waiting[i].last, slot))
			return &captures->waiting[i];
	}
	if (captures->waiting_count == LUGE_WAITING_CAPTURES_MAX)
		forget(captures, captures->waiting);
	set = &captures->waiting[captures->waiting_count++];
	set->capture.argument_count = set->capture.caller_count = 0;
	set->capture.string_count = set->next_piece = 0;
	set->capture.has_result = false;
	return set;
}

/* An index that has been seen before shows that the values so far were of an abandoned call. */
static void put(uint64_t *values, unsigned *count, unsigned limit, const struct luge_slot *slot)
{
	unsigned index = luge_capture_index(slot);

	if (index < *count)
		*count = 0;
	if (index == *count && index < limit)
		values[(*count)++] = slot->value;
}

/* As with put(), an argument that has been seen before shows that the call was abandoned. */
static bool begin_string(struct luge_capture *set, uint64_t value)
{
	struct luge_string_head head;

	if (!luge_string_head_unpack(&head, value))
		return false;
	if (set->string_count && head.argument <= set->strings[set->string_count - 1].head.argument)
		set->string_count = 0;
	set->strings[set->string_count].head = head;
	return true;
}

/* A string counts only once all of it has arrived. */
static void add_to_string(struct luge_waiting_capture *waiting, const struct luge_slot *slot)
{
	struct luge_capture *set = &waiting->capture;
	unsigned index = luge_capture_index(slot);
	bool follows = index ? index == waiting->next_piece : begin_string(set, slot->value);
	size_t filled = index * sizeof(slot->value);
	struct luge_string *string;

	waiting->next_piece = 0;
	if (!follows)
		return;
	string = &set->strings[set->string_count];
	if (index)
		memcpy(string->text + filled - sizeof(slot->value), &slot->value,
		       sizeof(slot->value));
	if (filled < string->head.bytes) {
		waiting->next_piece = index + 1;
	} else {
		string->text[string->head.bytes] = '\0';
		set->string_count++;
	}
}

void luge_captures_add(struct luge_captures *captures, const struct luge_slot *slot)
{
	struct luge_waiting_capture *waiting = set_for(captures, slot);
	struct luge_capture *set = &waiting->capture;

	waiting->last = *slot;
	if (luge_slot_kind(slot) == LUGE_SLOT_ARGUMENT) {
		put(set->arguments, &set->argument_count, LUGE_ARGUMENTS_MAX, slot);
	} else if (luge_slot_kind(slot) == LUGE_SLOT_CALLER) {
		put(set->callers, &set->caller_count, LUGE_CALLERS_MAX, slot);
	} else if (luge_slot_kind(slot) == LUGE_SLOT_STRING) {
		add_to_string(waiting, slot);
	} else {
		set->has_result = true;
		set->result = slot->value;
	}
}

/* An entry has no result, and an exit nothing else. */
static int copy_for(const struct luge_capture *set, unsigned kind, struct luge_capture **copy)
{
	if (kind == LUGE_SLOT_ENTRY
		    ? !set->argument_count && !set->caller_count && !set->string_count
		    : kind != LUGE_SLOT_EXIT || !set->has_result)
		return 0;
	*copy = malloc(sizeof(**copy));
	if (!*copy)
		return -ENOMEM;
	**copy = *set;
	if (kind == LUGE_SLOT_ENTRY)
		(*copy)->has_result = false;
	else
		(*copy)->argument_count = (*copy)->caller_count = (*copy)->string_count = 0;
	return 0;
}

int luge_captures_claim(struct luge_captures *captures, const struct luge_slot *event,
			struct luge_capture **capture)
{
	*capture = NULL;
	for (size_t i = captures->waiting_count; i--;) {
		struct luge_waiting_capture *waiting = &captures->waiting[i];
		int error;

		if (!luge_capture_belongs_to(&waiting->last, event))
			continue;
		error = copy_for(&waiting->capture, luge_slot_kind(event), capture);
		forget(captures, waiting);
		return error;
	}
	return 0;
}

void luge_captures_expire(struct luge_captures *captures, const struct luge_slot *event,
			  const struct luge_stack *stack)
{
	for (size_t i = captures->waiting_count; i--;) {
		uint32_t below_bytes =
			(uint32_t)(luge_slot_sp(event) - (captures->waiting[i].last.tag >> 32));

		if (below_bytes <= INT32_MAX &&
		    luge_stack_contains(stack, luge_slot_sp(event) - below_bytes))
			forget(captures, &captures->waiting[i]);
	}
}
