/* A checkpoint: the slots that rebuild the stacks and open frames from nothing. */
#pragma once

#include "calls/calls.h"

size_t luge_calls_checkpoint_count(const struct luge_calls *calls);
/*
 * Writes as much of a checkpoint as fits in the room, which is at least 3 slots: perhaps only the
 * two ends of the thread's own stack, and the most recently used stacks. Returns the count.
 */
size_t luge_calls_checkpoint_within(const struct luge_calls *calls, struct luge_slot *slots,
				    size_t room);
void luge_calls_checkpoint(const struct luge_calls *calls, struct luge_slot *slots);
/* One stack's part of a checkpoint: luge_stack_slot_count() slots. Returns their end. */
struct luge_slot *luge_calls_describe_stack(const struct luge_calls *calls,
					    const struct luge_stack *stack, struct luge_slot *slot);
