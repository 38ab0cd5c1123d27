#include "features/call_filter/call_filter.h"

#include <errno.h>
#include <sys/single_threaded.h>

#include "calls/plain_calls.h"
#include "clock/clock.h"
#include "features/capture/capture.h"
#include "record/config.h"

enum fate {
	KEEP, /* its entry also proves other frames dead, or that the thread has changed stacks */
	DROP_IF_SHORT,
	DROP,
};

enum {
	/* The reader will know the clock's rate better, and have the last word on near misses. */
	SURE_PERCENT = 99,
};

static bool is_inside(const struct luge_frame *frame)
{
	return !luge_config.sieve.only_inside ||
	       luge_details_of(frame->function) & LUGE_DETAIL_INSIDE;
}

/* The depth of the outermost call that is kept, or 0 if there is none. */
static size_t find_root(const struct luge_stack *stack)
{
	for (size_t depth = 1; depth <= stack->depth; depth++) {
		if (is_inside(&stack->frames[depth]))
			return depth;
	}
	return 0;
}

static enum fate fate_at(size_t depth, size_t root)
{
	uint32_t max_depth = luge_config.sieve.max_depth;

	return !root || (max_depth && depth - root >= max_depth) ? DROP : DROP_IF_SHORT;
}

/*
 * Whether this thread has seen all that happened on the stack. Another thread may have run a
 * coroutine between any two events, and then an entry and an exit that look like a pair are none.
 */
static bool is_known(const struct luge_calls *calls, const struct luge_stack *stack)
{
	return !luge_stack_is_coroutine(stack) || (__libc_single_threaded && !calls->has_forgotten);
}

/* Where the event at this index begins, with its details. */
static size_t with_details(const struct luge_call_filter *sieve, size_t index)
{
	const struct luge_slot *event = &sieve->slots[index];

	while (index && luge_slot_is_capture(luge_slot_kind(&sieve->slots[index - 1])) &&
	       luge_capture_belongs_to(&sieve->slots[index - 1], event))
		index--;
	return index;
}

static bool is_pair(const struct luge_slot *entry, const struct luge_slot *exit)
{
	return luge_slot_kind(entry) == LUGE_SLOT_ENTRY &&
	       luge_slot_function(entry) == luge_slot_function(exit) &&
	       luge_slot_sp(entry) == luge_slot_sp(exit);
}

/*
 * The last slot ends a call. Drops that if it is unwanted and nothing is left inside it. Returns
 * whether the last slot is now the end of the call that had jumped to it.
 */
static bool drop_last_call(struct luge_call_filter *sieve, bool was_jumped_to, int64_t min_ticks)
{
	struct luge_slot exit = sieve->slots[sieve->count - 1];
	size_t entry = with_details(sieve, sieve->count - 1);
	struct luge_slot *jump;

	if (!entry-- || !is_pair(&sieve->slots[entry], &exit) || sieve->fates[entry] == KEEP ||
	    (sieve->fates[entry] == DROP_IF_SHORT &&
	     luge_ticks_since(luge_slot_ticks(&exit), luge_slot_ticks(&sieve->slots[entry])) >=
		     min_ticks))
		return false;
	entry = with_details(sieve, entry);
	jump = entry ? &sieve->slots[entry - 1] : NULL;
	if (was_jumped_to && (!jump || luge_slot_kind(jump) != LUGE_SLOT_TAIL_INTO ||
			      luge_slot_sp(jump) != luge_slot_sp(&exit)))
		return false;
	sieve->count = entry;
	if (was_jumped_to)
		*jump = luge_slot_make(luge_slot_word(LUGE_SLOT_TAIL_OUT, luge_slot_function(jump)),
				       luge_slot_sp(jump), luge_slot_ticks(&exit));
	return was_jumped_to;
}

int luge_call_filter_feed(struct luge_call_filter *sieve, struct luge_calls *calls,
			  const struct luge_slot *slots, size_t count)
{
	int64_t min_ticks =
		(int64_t)(luge_clock_ticks_in(luge_config.sieve.min_ns) / 100 * SURE_PERCENT);
	size_t root = find_root(calls->current);

	for (const struct luge_slot *slot = slots; slot < slots + count; slot++) {
		const struct luge_stack *stack = calls->current;
		size_t depth = stack->depth, stack_count = calls->stacks.count;
		unsigned tail_callers = stack->frames[depth].tail_callers;
		unsigned kind = luge_slot_kind(slot);
		bool is_in_step;

		if (luge_calls_feed_plain(calls, NULL, NULL, NULL, slot, slot + 1) == slot &&
		    luge_calls_step(calls, slot) < 0)
			return -ENOMEM;
		is_in_step = stack == calls->current && stack_count == calls->stacks.count;
		sieve->slots[sieve->count] = *slot;
		sieve->fates[sieve->count++] = KEEP;

		if (is_in_step && kind == LUGE_SLOT_ENTRY && stack->depth == depth + 1) {
			root = root || !is_inside(&stack->frames[stack->depth]) ? root
										: stack->depth;
			if (is_known(calls, stack))
				sieve->fates[sieve->count - 1] =
					(uint8_t)fate_at(stack->depth, root);
		} else if (is_in_step && (kind == LUGE_SLOT_EXIT || kind == LUGE_SLOT_TAIL_OUT) &&
			   stack->depth + 1 + tail_callers == depth) {
			root = root <= stack->depth ? root : 0;
			while (drop_last_call(sieve, tail_callers, min_ticks))
				tail_callers--;
		} else if (kind < LUGE_SLOT_TEXT) {
			root = find_root(calls->current);
		}
	}
	return 0;
}
