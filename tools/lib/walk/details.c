#include "lib/walk/details.h"

#include <stdlib.h>
#include <string.h>

static void forget(struct luge_details *details, struct luge_waiting_details *set)
{
	const struct luge_waiting_details *end = &details->waiting[--details->waiting_count];

	memmove(set, set + 1, (size_t)(end - set) * sizeof(*set));
}

static struct luge_waiting_details *set_for(struct luge_details *details,
					    const struct luge_slot *slot)
{
	struct luge_waiting_details *set;

	for (size_t i = details->waiting_count; i--;) {
		if (luge_captures_are_siblings(&details->waiting[i].last, slot))
			return &details->waiting[i];
	}
	if (details->waiting_count == LUGE_WAITING_DETAILS_MAX)
		forget(details, details->waiting);
	set = &details->waiting[details->waiting_count++];
	set->details.argument_count = set->details.caller_count = 0;
	set->details.has_result = false;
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

void luge_details_add(struct luge_details *details, const struct luge_slot *slot)
{
	struct luge_waiting_details *waiting = set_for(details, slot);
	struct luge_call_details *set = &waiting->details;

	waiting->last = *slot;
	if (luge_slot_kind(slot) == LUGE_SLOT_ARGUMENT) {
		put(set->arguments, &set->argument_count, LUGE_ARGUMENTS_MAX, slot);
	} else if (luge_slot_kind(slot) == LUGE_SLOT_CALLER) {
		put(set->callers, &set->caller_count, LUGE_CALLERS_MAX, slot);
	} else {
		set->has_result = true;
		set->result = slot->value;
	}
}

/* An entry has no result, and an exit nothing else. */
static struct luge_call_details *copy_for(struct luge_details *details,
					  const struct luge_call_details *set, unsigned kind)
{
	struct luge_call_details *copy;

	if (kind == LUGE_SLOT_ENTRY ? !set->argument_count && !set->caller_count
				    : kind != LUGE_SLOT_EXIT || !set->has_result)
		return NULL;
	copy = details->spares.count ? details->spares.items[--details->spares.count]
				     : luge_new(1, sizeof(*copy));
	*copy = *set;
	if (kind == LUGE_SLOT_ENTRY)
		copy->has_result = false;
	else
		copy->argument_count = copy->caller_count = 0;
	return copy;
}

struct luge_call_details *luge_details_claim(struct luge_details *details,
					     const struct luge_slot *event)
{
	for (size_t i = details->waiting_count; i--;) {
		struct luge_waiting_details *waiting = &details->waiting[i];
		struct luge_call_details *set;

		if (!luge_capture_belongs_to(&waiting->last, event))
			continue;
		set = copy_for(details, &waiting->details, luge_slot_kind(event));
		forget(details, waiting);
		return set;
	}
	return NULL;
}

void luge_details_give_back(struct luge_details *details, struct luge_call_details *set)
{
	*LUGE_PUSH(&details->spares) = set;
}

void luge_details_expire(struct luge_details *details, const struct luge_slot *event,
			 const struct luge_stack *stack)
{
	for (size_t i = details->waiting_count; i--;) {
		uint32_t below_bytes =
			(uint32_t)(luge_slot_sp(event) - (details->waiting[i].last.tag >> 32));

		if (below_bytes <= INT32_MAX &&
		    luge_stack_contains(stack, luge_slot_sp(event) - below_bytes))
			forget(details, &details->waiting[i]);
	}
}

void luge_details_release(struct luge_details *details)
{
	for (size_t i = 0; i < details->spares.count; i++)
		free(details->spares.items[i]);
	free((void *)details->spares.items);
}
