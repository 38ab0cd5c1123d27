/*
 * LUGE_MIN_TIME, LUGE_MAX_DEPTH and LUGE_INSIDE in trace mode: keeps the file small by taking out
 * the unwanted calls that begin and end in one buffer. What is left has the same calls otherwise.
 */
#include <errno.h>

#include "calls/calls.h"
#include "clock/clock.h"
#include "modules/id_table.h"
#include "modules/name_list.h"
#include "os/threading.h"
#include "record/feature.h"
#include "trace/metadata.h"

/* What may become of a call. It is the mark of the call's entry among the kept slots. */
enum fate {
	KEEP, /* its entry also proves other frames dead, or that the thread has changed stacks */
	DROP_IF_SHORT,
	DROP,
};

enum {
	/* The reader knows the clock's rate better, so calls this near the limit are left to it. */
	SURE_PERCENT = 99,
};

static struct luge_call_filter_record limits;
static struct luge_name_list inside_names;
static struct luge_id_table inside_ids;

static bool is_inside(const struct luge_frame *frame)
{
	return !limits.only_inside || luge_id_table_get(&inside_ids, frame->function);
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
	uint32_t max_depth = limits.max_depth;

	return !root || (max_depth && depth - root >= max_depth) ? DROP : DROP_IF_SHORT;
}

/*
 * Whether this thread has seen all that happened on the stack. Another thread may have run a
 * coroutine between any two events, and then an entry and an exit that look like a pair are none.
 */
static bool is_known(const struct luge_calls *calls, const struct luge_stack *stack)
{
	return !luge_stack_is_coroutine(stack) ||
	       (luge_is_single_threaded() && !calls->has_forgotten);
}

/* Where the event at this index begins, with its captures. */
static size_t with_captures(const struct luge_kept_slots *kept, size_t index)
{
	const struct luge_slot *event = &kept->slots[index];

	while (index && luge_slot_is_capture(luge_slot_kind(&kept->slots[index - 1])) &&
	       luge_capture_belongs_to(&kept->slots[index - 1], event))
		index--;
	return index;
}

static bool is_pair(const struct luge_slot *entry, const struct luge_slot *exit)
{
	return luge_slot_kind(entry) == LUGE_SLOT_ENTRY &&
	       (luge_slot_function(entry) == luge_slot_function(exit) ||
		luge_slot_function(exit) == LUGE_FUNCTION_AT_SP) &&
	       luge_slot_sp(entry) == luge_slot_sp(exit);
}

/* An exit can be stamped before its entry, as by a sample that is older than an exact reading. */
static int64_t ticks_between(const struct luge_slot *entry, const struct luge_slot *exit)
{
	return LUGE_MAX(luge_ticks_since(luge_slot_ticks(exit), luge_slot_ticks(entry)), 0);
}

/*
 * The last slot ends a call. Drops that if it is unwanted and nothing is left inside it. Returns
 * whether the last slot is now the end of the call that had jumped to it.
 */
static bool drop_last_call(struct luge_kept_slots *kept, bool was_jumped_to, int64_t min_ticks)
{
	struct luge_slot exit = kept->slots[kept->count - 1];
	size_t entry = with_captures(kept, kept->count - 1);
	struct luge_slot *jump;

	/* Its own jump to a library call that was not recorded is no call inside it. */
	if (entry && exit.tag == luge_tag_of_tail_return(kept->slots[entry - 1].tag) &&
	    luge_slot_kind(&kept->slots[entry - 1]) == LUGE_SLOT_TAIL_INTO)
		entry--;
	if (!entry-- || !is_pair(&kept->slots[entry], &exit) || kept->marks[entry] == KEEP ||
	    (kept->marks[entry] == DROP_IF_SHORT &&
	     ticks_between(&kept->slots[entry], &exit) >= min_ticks))
		return false;
	entry = with_captures(kept, entry);
	jump = entry ? &kept->slots[entry - 1] : NULL;
	if (was_jumped_to && (!jump || luge_slot_kind(jump) != LUGE_SLOT_TAIL_INTO ||
			      luge_slot_sp(jump) != luge_slot_sp(&exit)))
		return false;
	kept->count = entry;
	if (was_jumped_to)
		*jump = luge_slot_make(luge_slot_word(luge_slot_kind(&exit), LUGE_FUNCTION_AT_SP),
				       luge_slot_sp(jump), luge_slot_ticks(&exit));
	return was_jumped_to;
}

static int filter(struct luge_kept_slots *kept, struct luge_calls *calls,
		  const struct luge_slot *slots, size_t count)
{
	int64_t min_ticks = (int64_t)(luge_clock_ticks_in(limits.min_ns) / 100 * SURE_PERCENT);
	size_t root = find_root(calls->current);

	for (const struct luge_slot *slot = slots; slot < slots + count; slot++) {
		const struct luge_stack *stack = calls->current;
		size_t depth = stack->depth, stack_count = calls->stacks.count;
		unsigned tail_callers = stack->frames[depth].tail_callers;
		unsigned kind = luge_slot_kind(slot);
		bool is_in_step;

		if (luge_calls_feed_plain(calls, false, slot, slot + 1) == slot &&
		    luge_calls_step(calls, slot) < 0)
			return -ENOMEM;
		is_in_step = stack == calls->current && stack_count == calls->stacks.count;
		kept->slots[kept->count] = *slot;
		kept->marks[kept->count++] = KEEP;

		if (is_in_step && kind == LUGE_SLOT_ENTRY && stack->depth == depth + 1) {
			root = root || !is_inside(&stack->frames[stack->depth]) ? root
										: stack->depth;
			if (is_known(calls, stack))
				kept->marks[kept->count - 1] = (uint8_t)fate_at(stack->depth, root);
		} else if (is_in_step && (kind == LUGE_SLOT_EXIT || kind == LUGE_SLOT_TAIL_OUT) &&
			   stack->depth + 1 + tail_callers == depth) {
			root = root <= stack->depth ? root : 0;
			while (drop_last_call(kept, tail_callers, min_ticks))
				tail_callers--;
		} else if (kind < LUGE_SLOT_TEXT) {
			root = find_root(calls->current);
		}
	}
	return 0;
}

static void mark_inside(struct luge_function *function, uint32_t id)
{
	function->flags |= LUGE_FUNCTION_INSIDE;
	function->interest |= LUGE_INTEREST_CALLS;
	luge_id_table_set(&inside_ids, id, true);
}

static void mark_functions(struct luge_module *module, const struct luge_image *image)
{
	(void)image;
	luge_name_list_each(&inside_names, module, mark_inside);
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)needs;
	luge_name_list_init(&inside_names, "LUGE_INSIDE");
	if (luge_name_list_add_all(&inside_names, settings->inside, problem) < 0)
		return -EINVAL;
	limits.min_ns = settings->min_time_ns;
	limits.max_depth = (uint32_t)settings->max_depth;
	limits.only_inside = inside_names.filter.count > 0;
	if (!limits.min_ns && !limits.max_depth && !limits.only_inside)
		return 0;
	/* The reader applies the limits to the calls that remain, and to a ring's. */
	luge_metadata_add(LUGE_CHUNK_CALL_FILTER, &limits, sizeof(limits), NULL, 0);
	return 1;
}

const struct luge_feature luge_call_filter_feature = {
	.configure = configure,
	.on_module = mark_functions,
	.filter_buffer = filter,
};
