/*
 * The calls that are entered here stay on a small stack of their own, and most end there. Only
 * those that are still open when it stops become frames of the walker and of its struct luge_calls.
 */
#include "lib/reader/plain.h"

#include <stdlib.h>

#include "lib/reader/frames.h"
#include "lib/reader/sequels.h"
#include "lib/reader/slot_times.h"

enum {
	DEPTH_MAX = 128,
	/* Few, so that items are still in the nearest cache when used. */
	BATCH_ITEMS = 48,
};

struct open_call {
	uint64_t exit_tag; /* of the slot that returns from it */
	struct luge_function_info *info;
	uint32_t *open_count; /* of its function on its stack */
	int64_t start_ns;     /* from the anchor */
	uint64_t siblings_ns; /* the time of its caller's children before it */
	uint64_t calls_before;
	uint32_t function; /* if it is hidden, that of the nearest caller that is not */
	uint8_t tail_callers;
	bool is_shown;
	bool outermost;
};

/* What the loop keeps in registers, as far as they go. */
struct cursor {
	struct open_call *top;
	struct luge_item *item;
	int64_t now_ns;       /* from the anchor */
	uint64_t children_ns; /* of the top call */
	uint64_t calls_seen;
	uint32_t depth;        /* of the selected calls */
	uint32_t inside_depth; /* as struct stack_state has it */
	uint32_t left_count;   /* of those, unless all give items and so need no counting */
};

/* What it only reads. */
struct limits {
	const struct luge_function_infos *infos;
	struct stack_state *state;
	const struct luge_map *open_counts; /* NULL on the thread's own stack */
	const struct open_call *bottom;     /* stands for the walker's top frame */
	uint64_t low_tag;                   /* no entry on the stack has a lesser one */
	uint64_t max_depth;
	/* If it is not 0, only calls that are shorter end here, and they give no items. */
	int64_t min_ns;
	int64_t anchor_ns;
	uint64_t position_lead; /* over calls_seen */
	uint64_t event_ps;
};

struct luge_plain {
	struct cursor cursor;
	struct limits limits;
	struct luge_time_scale scale;
	struct luge_slot_times times;
	bool shows_all; /* on the own stack, every call gives an item, and only as it is left */
	bool is_paused;
	struct open_call open[DEPTH_MAX + 1];
};

struct luge_plain *luge_plain_create(void)
{
	return calloc(1, sizeof(struct luge_plain));
}

void luge_plain_forget_slots(struct luge_plain *plain)
{
	plain->times.count = plain->is_paused ? plain->times.count : 0;
}

static LUGE_ALWAYS_INLINE void give_enter(struct cursor *cursor, const struct limits *limits)
{
	const struct open_call *call = cursor->top;

	*cursor->item++ = (struct luge_item){
		.kind = LUGE_ITEM_ENTER,
		.entered = true,
		.outermost = call->outermost,
		.function = call->function,
		.depth = cursor->depth - 1,
		.lane = limits->state->lane,
		.position = call->calls_before - 1 + limits->position_lead,
		.at_ns = (uint64_t)(limits->anchor_ns + call->start_ns),
		.enter = {.stack = limits->state->id,
			  .stack_kind = limits->state->kind,
			  .is_wanted = call->info->is_wanted,
			  .is_libcall = call->info->is_libcall},
	};
}

/* Returns false if the call is not a plain one. */
static LUGE_ALWAYS_INLINE bool enter(struct cursor *cursor, const struct limits *limits,
				     uint64_t tag, int64_t ns, unsigned tail_callers,
				     bool shows_all)
{
	struct luge_function_info *info =
		luge_function_info_peek(limits->infos, luge_word_function((uint32_t)tag));
	struct open_call *call = cursor->top + 1;

	if (LUGE_UNLIKELY(!info || !info->is_plain || cursor->top == limits->bottom + DEPTH_MAX))
		return false;
	call->open_count =
		shows_all || !limits->open_counts
			? &info->open_on_own_stack
			: luge_map_find(
				  limits->open_counts,
				  open_count_key(limits->state, luge_word_function((uint32_t)tag)));
	if (!shows_all && !call->open_count && info->selected)
		return false;
	cursor->now_ns = LUGE_MAX(cursor->now_ns, ns);
	call->exit_tag = tag ^ LUGE_SLOT_ENTRY ^ LUGE_SLOT_EXIT;
	call->info = info;
	call->start_ns = cursor->now_ns;
	call->siblings_ns = cursor->children_ns;
	call->calls_before = ++cursor->calls_seen;
	call->tail_callers = (uint8_t)tail_callers;
	if (!shows_all)
		cursor->inside_depth += info->is_inside_root || cursor->inside_depth;
	call->is_shown = shows_all || (info->selected && cursor->inside_depth &&
				       cursor->depth < limits->max_depth);
	cursor->children_ns = 0;
	cursor->top = call;
	if (!shows_all && !call->is_shown) {
		call->function = call[-1].function;
		return true;
	}
	call->function = info->function;
	call->outermost = !(*call->open_count)++;
	cursor->depth++;
	if (!shows_all && info->gives_enters && !limits->min_ns)
		give_enter(cursor, limits);
	return true;
}

static LUGE_ALWAYS_INLINE void leave_one(struct cursor *cursor, const struct limits *limits,
					 enum luge_end end, bool shows_all)
{
	const struct open_call *call = cursor->top--;
	uint64_t duration_ns = (uint64_t)(cursor->now_ns - call->start_ns);
	uint64_t self_ns = duration_ns - cursor->children_ns;
	struct luge_item *item = cursor->item;

	if (!shows_all)
		cursor->inside_depth -= cursor->inside_depth > 0;
	if (shows_all || call->is_shown) {
		cursor->depth--;
		--*call->open_count;
	}
	if (!shows_all && (!call->is_shown || limits->min_ns)) {
		cursor->children_ns += call->siblings_ns;
		return;
	}
	cursor->children_ns = call->siblings_ns + duration_ns;
	cursor->left_count += !shows_all;
	if (!shows_all && !call->info->gives_leaves)
		return;
	item->kind = LUGE_ITEM_LEAVE;
	item->end = (uint8_t)end;
	item->entered = true;
	item->outermost = call->outermost;
	item->function = call->function;
	item->depth = cursor->depth;
	item->lane = shows_all ? 0 : limits->state->lane;
	item->position = cursor->calls_seen + limits->position_lead;
	item->at_ns = (uint64_t)(limits->anchor_ns + cursor->now_ns);
	item->leave.duration_ns = duration_ns;
	item->leave.self_ns = self_ns;
	item->leave.tracer_ps =
		(1 + 2 * (cursor->calls_seen - call->calls_before)) * limits->event_ps;
	item->leave.caller = call[-1].function;
	item->leave.open_at_end = false;
	cursor->item++;
}

/* Leaves the top call, and those that reached it by a jump. Returns false if one is too long. */
static LUGE_ALWAYS_INLINE bool leave(struct cursor *cursor, const struct limits *limits, int64_t ns,
				     enum luge_end end, bool shows_all)
{
	int64_t now_ns = LUGE_MAX(cursor->now_ns, ns);

	if (!shows_all && limits->min_ns &&
	    now_ns - cursor->top[-cursor->top->tail_callers].start_ns >= limits->min_ns)
		return false;
	cursor->now_ns = now_ns;
	leave_one(cursor, limits, end, shows_all);
	while (LUGE_UNLIKELY(cursor->top[1].tail_callers))
		leave_one(cursor, limits, end == LUGE_END_RETURN ? LUGE_END_TAIL : end, shows_all);
	return true;
}

/* Whether the slot is a tail call of the top call, which was entered here. */
static inline bool is_tail_call(const struct cursor *cursor, const struct limits *limits,
				uint64_t tag, unsigned kind)
{
	return luge_tag_is_tail_call(tag, kind, cursor->top->exit_tag) &&
	       cursor->top != limits->bottom;
}

/* Leaves it to the walker if some call that it ends may have a sequel that gives an item. */
static LUGE_ALWAYS_INLINE bool take_jump_out(struct cursor *cursor, const struct limits *limits,
					     const struct luge_slot_times *times, size_t i,
					     bool shows_all)
{
	const struct luge_slot *jump = &times->first[i];
	bool is_followed_at_once = i + 1 < times->count &&
				   luge_slot_is_event(luge_slot_kind(&jump[1])) &&
				   (jump[1].tag | LUGE_SP_LOW_MASK) >= jump->tag &&
				   (int64_t)times->ns[i + 1] - times->ns[i] < LUGE_SEQUEL_MIN_NS;

	for (const struct open_call *call = cursor->top - cursor->top->tail_callers;
	     !shows_all && !is_followed_at_once && call <= cursor->top; call++) {
		if (call->info->gives_sequels)
			return false;
	}
	return leave(cursor, limits, times->ns[i], LUGE_END_TAIL_OUT, shows_all);
}

/* Takes a jump to a traced function together with that function's entry, which follows it. */
static LUGE_ALWAYS_INLINE bool take_jump(struct cursor *cursor, const struct limits *limits,
					 const struct luge_slot *jump, int64_t ns, bool shows_all)
{
	return is_tail_call(cursor, limits, jump->tag, LUGE_SLOT_TAIL_INTO) &&
	       luge_slot_kind(&jump[1]) == LUGE_SLOT_ENTRY &&
	       (jump[1].tag ^ jump->tag) <= LUGE_SP_LOW_MASK &&
	       cursor->top->tail_callers < LUGE_TAIL_CALLERS_MAX &&
	       enter(cursor, limits, jump[1].tag, ns, cursor->top->tail_callers + 1U, shows_all);
}

static LUGE_ALWAYS_INLINE size_t take_slots(struct cursor *state, const struct limits *given,
					    const struct luge_slot_times *times, size_t i,
					    bool shows_all)
{
	const struct luge_slot *slots = times->first;
	const struct limits limits = *given;
	struct cursor cursor = *state;

	for (size_t count = times->count; i < count; i++) {
		uint64_t tag = slots[i].tag, top_tag = cursor.top->exit_tag;
		bool is_taken;

		if ((uint8_t)tag == LUGE_SLOT_ENTRY) {
			is_taken = (tag | LUGE_SP_LOW_MASK) < top_tag && tag >= limits.low_tag &&
				   enter(&cursor, &limits, tag, times->ns[i], 0, shows_all);
		} else if (LUGE_LIKELY(tag == top_tag)) {
			is_taken =
				leave(&cursor, &limits, times->ns[i], LUGE_END_RETURN, shows_all);
		} else if (is_tail_call(&cursor, &limits, tag, LUGE_SLOT_TAIL_OUT)) {
			is_taken = take_jump_out(&cursor, &limits, times, i, shows_all);
		} else if (i + 1 < count && slots[i + 1].tag == luge_tag_of_tail_return(top_tag)) {
			is_taken =
				is_tail_call(&cursor, &limits, tag, LUGE_SLOT_TAIL_INTO) &&
				leave(&cursor, &limits, times->ns[i + 1], LUGE_END_TAIL, shows_all);
			i += is_taken;
		} else {
			is_taken = i + 1 < count && take_jump(&cursor, &limits, &slots[i],
							      times->ns[i + 1], shows_all);
			i += is_taken;
		}
		if (LUGE_UNLIKELY(!is_taken))
			break;
	}
	*state = cursor;
	return i;
}

/* These are functions of their own, so that each loop has all the registers. */

__attribute__((noinline)) static size_t take_all(struct cursor *cursor, const struct limits *limits,
						 const struct luge_slot_times *times, size_t first)
{
	return take_slots(cursor, limits, times, first, true);
}

__attribute__((noinline)) static size_t take_some(struct cursor *cursor,
						  const struct limits *limits,
						  const struct luge_slot_times *times, size_t first)
{
	return take_slots(cursor, limits, times, first, false);
}

static bool hand_over_call(struct walker *walker, const struct open_call *call,
			   const struct limits *limits, uint64_t sp_base)
{
	struct luge_stack *stack = walker->calls->current;
	struct stack_state *state = limits->state;
	uint32_t id = luge_word_function((uint32_t)call->exit_tag);
	struct frame *frame;

	if (!luge_output_check(walker->output,
			       luge_stacks_reserve_frame(&walker->calls->stacks, stack)))
		return false;
	if (call->tail_callers)
		stack->frames[stack->depth].state = LUGE_FRAME_JUMPED;
	stack->frames[++stack->depth] = (struct luge_frame){.sp = sp_base | call->exit_tag >> 32,
							    .function = id,
							    .tail_callers = call->tail_callers};
	state->frames[state->depth].children_ns += call->siblings_ns;
	state->frames[state->depth].hidden_above += !call->is_shown;
	if (!call->is_shown)
		return true;
	--*call->open_count;
	frame = luge_walker_push(walker, state, id, call->info);
	if (!frame)
		return false;
	state->unannounced = limits->min_ns ? state->unannounced : 0;
	frame->start_ns = (uint64_t)(limits->anchor_ns + call->start_ns);
	frame->paused_before_ns = walker->running.paused_ns;
	frame->calls_before = call->calls_before;
	frame->position = call->calls_before - 1 + limits->position_lead;
	frame->entered = true;
	frame->outermost = call->outermost;
	return true;
}

static void hand_over(struct walker *walker, const struct cursor *cursor,
		      const struct limits *limits, uint64_t sp_base)
{
	for (const struct open_call *call = limits->bottom + 1; call <= cursor->top; call++) {
		if (!hand_over_call(walker, call, limits, sp_base))
			return;
	}
	limits->state->frames[limits->state->depth].children_ns += cursor->children_ns;
	walker->running.now_ns = (uint64_t)(limits->anchor_ns + cursor->now_ns);
	limits->state->inside_depth = cursor->inside_depth;
	walker->running.calls_seen = cursor->calls_seen;
	walker->position = cursor->calls_seen + limits->position_lead;
	luge_walker_announce(walker, limits->state);
}

static bool is_plain(const struct walker *walker, const struct stack_state *state)
{
	const struct luge_calls *calls = walker->calls;
	const struct luge_stack *stack = calls->current;

	return state && (!state->unannounced || walker->selection.min_ns) && !walker->is_off &&
	       !calls->is_changing && !stack->frames[stack->depth].is_cut && is_in_window(walker);
}

static bool shows_all(const struct walker *walker)
{
	const struct luge_query *query = &walker->infos->catalog->query;

	return !query->wanted && !query->has_enters && !query->has_sequels &&
	       !query->wants_no_libcalls && walker->infos->scope != LUGE_SCOPE_NONE &&
	       !walker->selection.has_name_filter && !walker->selection.min_ns &&
	       !walker->selection.only_inside && walker->selection.max_depth == UINT64_MAX;
}

/* Returns false if it cannot take the slot. */
static bool begin(struct walker *walker, struct luge_plain *plain, const struct luge_slot *slot,
		  const struct luge_slot *end)
{
	const struct luge_calls *calls = walker->calls;
	uint64_t top_sp = calls->current->frames[calls->current->depth].sp;
	struct stack_state *state;

	if (luge_slot_kind(slot) != LUGE_SLOT_ENTRY)
		return false;
	state = luge_walker_stack(walker, calls->current);
	if (!is_plain(walker, state))
		return false;
	if (!plain->times.count || slot >= plain->times.first + plain->times.count) {
		plain->scale = luge_time_scale_for(walker, slot);
		plain->times.count = 0;
		if (!luge_slot_times_find(&plain->times, &plain->scale, slot, end))
			return false;
	}
	plain->shows_all = !state->id && shows_all(walker);
	/* Its kind is such that no slot is taken for its exit. */
	plain->open[0] = (struct open_call){
		.exit_tag = luge_tag_at(LUGE_MIN(top_sp, calls->window_low + calls->window_bytes),
					plain->scale.sp_base) |
			    LUGE_SLOT_ENTRY,
		.function = state->frames[state->depth].function,
	};
	plain->limits = (struct limits){
		.infos = walker->infos,
		.state = state,
		.open_counts = state->id ? &walker->open_elsewhere : NULL,
		.bottom = plain->open,
		.low_tag = luge_tag_at(calls->window_low, plain->scale.sp_base),
		.max_depth = walker->selection.max_depth,
		.min_ns = (int64_t)LUGE_MIN(walker->selection.min_ns, (uint64_t)INT64_MAX),
		.anchor_ns = walker->anchor_ns,
		.position_lead = walker->position - walker->running.calls_seen,
		.event_ps = walker->trace->event_ps,
	};
	plain->cursor =
		(struct cursor){.top = plain->open,
				.now_ns = (int64_t)walker->running.now_ns - walker->anchor_ns,
				.calls_seen = walker->running.calls_seen,
				.depth = state->depth,
				.inside_depth = state->inside_depth};
	return true;
}

/* Takes the slots that have times. Returns whether it has found the times of more. */
static bool take_timed(struct walker *walker, const struct luge_slot **slot,
		       const struct luge_slot *end)
{
	struct luge_plain *plain = walker->plain;
	struct luge_output *output = walker->output;
	struct cursor *cursor = &plain->cursor;
	size_t first = (size_t)(*slot - plain->times.first), next;

	if (output->end - output->next < LUGE_SLOT_TIMES_MAX + DEPTH_MAX &&
	    luge_output_reserve(output, LUGE_SLOT_TIMES_MAX + DEPTH_MAX) < 0)
		return false;
	cursor->item = output->next;
	cursor->left_count = 0;
	next = plain->shows_all ? take_all(cursor, &plain->limits, &plain->times, first)
				: take_some(cursor, &plain->limits, &plain->times, first);
	output->findings.totals.calls +=
		plain->shows_all ? (uint64_t)(cursor->item - output->next) : cursor->left_count;
	output->next = cursor->item;
	*slot = plain->times.first + next;
	if (next == first)
		return false;
	walker->calls->event_count += next - first;
	walker->calls->last_ticks = luge_slot_ticks(*slot - 1);
	/* A tail call takes two slots, so it may be the last that has stopped the loop. */
	return next + 1 >= plain->times.count &&
	       luge_slot_times_find(&plain->times, &plain->scale, *slot, end);
}

bool luge_walker_feed_plain(struct walker *walker, const struct luge_slot **slot,
			    const struct luge_slot *end, bool may_pause)
{
	struct luge_plain *plain = walker->plain;

	if (!plain->is_paused && !begin(walker, plain, *slot, end))
		return false;
	plain->is_paused = false;
	while (take_timed(walker, slot, end)) {
		plain->is_paused =
			may_pause && walker->output->next - walker->output->items >= BATCH_ITEMS;
		if (plain->is_paused)
			return true;
	}
	hand_over(walker, &plain->cursor, &plain->limits, plain->scale.sp_base);
	return false;
}
