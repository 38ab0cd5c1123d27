#include "lib/reader/frames.h"

#include <stdlib.h>

#include "lib/reader/sequels.h"

enum {
	FIRST_FRAMES = 4, /* a process can have a great many coroutines, each with few frames */
};

static int grow_frames(struct stack_state *state)
{
	size_t capacity = LUGE_MAX(2 * state->capacity, FIRST_FRAMES);
	struct frame *frames = reallocarray(state->frames, capacity, sizeof(*frames));

	if (!frames)
		return -ENOMEM;
	if (!state->capacity)
		frames[0] = (struct frame){.function = LUGE_NO_FUNCTION};
	state->frames = frames;
	state->capacity = capacity;
	return 0;
}

static int open_stack(struct walker *walker, uint32_t id)
{
	struct stack_state *state;

	if (id && LUGE_TRY_RESERVE(&walker->others, (size_t)id + 1) < 0)
		return -ENOMEM;
	state = id ? &walker->others.items[id] : &walker->own;
	state->id = id;
	if (id || !walker->counts_in_infos)
		state->lane = luge_output_take_lane(walker->output);
	return grow_frames(state);
}

static inline struct stack_state *state_of(struct walker *walker, const struct luge_stack *stack)
{
	bool is_open = stack->id ? stack->id < walker->others.capacity &&
					   walker->others.items[stack->id].capacity
				 : walker->own.capacity;
	struct stack_state *state;

	if (walker->output->error ||
	    (!is_open && !luge_output_check(walker->output, open_stack(walker, stack->id))))
		return NULL;
	state = stack->id ? &walker->others.items[stack->id] : &walker->own;
	state->kind = stack->kind;
	return state;
}

struct stack_state *luge_walker_stack(struct walker *walker, const struct luge_stack *stack)
{
	return state_of(walker, stack);
}

static void release_stack(struct walker *walker, struct stack_state *state)
{
	for (; state->depth; state->depth--)
		free(state->frames[state->depth].capture);
	free(state->frames);
	luge_output_give_lane(walker->output, state->lane);
}

void luge_walker_release_stacks(struct walker *walker)
{
	release_stack(walker, &walker->own);
	for (size_t i = 0; i < walker->others.capacity; i++)
		release_stack(walker, &walker->others.items[i]);
	free(walker->others.items);
	for (size_t i = 0; i < walker->inherited_ends.count; i++)
		free(walker->inherited_ends.items[i].capture);
	free(walker->inherited_ends.items);
	luge_map_release(&walker->open_elsewhere);
}

/* Returns NULL when out of memory, which cannot happen for a frame that is open. */
static uint32_t *open_count(struct walker *walker, const struct stack_state *state,
			    const struct luge_function_info *info)
{
	uint64_t key = open_count_key(state, info->original);
	uint32_t *open;

	if (!state->id && walker->counts_in_infos)
		return luge_open_on_own_stack(walker->infos, info);
	open = luge_map_find(&walker->open_elsewhere, key);
	return open ? open : luge_map_insert(&walker->open_elsewhere, key);
}

struct frame *luge_walker_push(struct walker *walker, struct stack_state *state, uint32_t id,
			       struct luge_function_info *info)
{
	uint32_t *open = open_count(walker, state, info);
	struct frame *frame;

	if (!open || (state->depth + 1 == state->capacity && grow_frames(state) < 0)) {
		luge_output_check(walker->output, -ENOMEM);
		return NULL;
	}
	state->unannounced++;
	frame = &state->frames[++state->depth];
	frame->info = info;
	frame->function = info->function;
	frame->id = id;
	frame->outermost = !(*open)++;
	frame->children_ns = 0;
	frame->self_wait = frame->children_wait = (struct luge_wait){0};
	frame->hidden_above = 0;
	frame->is_context = false;
	frame->capture = NULL;
	return frame;
}

static struct luge_item enter_item(const struct stack_state *state, const struct frame *frame,
				   uint32_t depth)
{
	return (struct luge_item){
		.kind = LUGE_ITEM_ENTER,
		.entered = frame->entered,
		.outermost = frame->outermost,
		.function = frame->function,
		.depth = depth,
		.lane = state->lane,
		.position = frame->position,
		.at_ns = frame->start_ns,
		.enter = {.stack = state->id,
			  .stack_kind = state->kind,
			  .is_wanted = frame->info->is_wanted,
			  .is_libcall = frame->info->is_libcall},
	};
}

/* How long the frame has been open by a time in the window, less pauses. */
static uint64_t age_ns(const struct walker *walker, const struct frame *frame, uint64_t at_ns)
{
	return at_ns - frame->start_ns - (walker->running.paused_ns - frame->paused_before_ns);
}

static bool is_too_young(const struct walker *walker, const struct frame *frame)
{
	return (walker->call_filter_min_ns &&
		unpaused_now_ns(walker) - frame->unpaused_start_ns < walker->call_filter_min_ns) ||
	       age_ns(walker, frame, now_in_window(walker)) < walker->selection.min_ns;
}

static void give_capture(struct walker *walker, const struct frame *frame)
{
	if (frame->capture && walker->has_details)
		give(walker,
		     (struct luge_item){.kind = LUGE_ITEM_CAPTURE,
					.capture = luge_output_copy(walker->output, frame->capture,
								    sizeof(*frame->capture))});
}

void luge_walker_give_enter(struct walker *walker, const struct stack_state *state,
			    const struct frame *frame)
{
	struct luge_item item;

	if (!frame->info->gives_enters)
		return;
	item = enter_item(state, frame, (uint32_t)(frame - state->frames) - 1);
	item.enter.is_shared = walker->relay;
	item.enter.is_inherited = !state->id && item.depth < walker->inherited_count;
	give_capture(walker, frame);
	give(walker, item);
}

/* The agent measures a wait by other clocks than the call, so it can be a little too long. */
static struct luge_waited waited_by(const struct frame *frame, uint64_t duration_ns)
{
	struct luge_waited waited = {
		.self = luge_wait_within(frame->self_wait, duration_ns - frame->children_ns),
		.total = frame->children_wait};

	luge_wait_add(&waited.total, waited.self);
	return waited;
}

struct luge_waited luge_walker_shown_waits(const struct walker *walker, const struct frame *frame)
{
	return frame->is_context ? (struct luge_waited){.total = frame->shown_wait}
				 : waited_by(frame, age_ns(walker, frame, now_in_window(walker)));
}

static void give_waited(struct walker *walker, const struct frame *frame)
{
	struct luge_waited waited = luge_walker_shown_waits(walker, frame);

	if (luge_wait_ns(waited.total))
		*luge_output_add(walker->output) =
			(struct luge_item){.kind = LUGE_ITEM_WAITED, .waited = waited};
}

struct luge_item *luge_walker_give_leave(struct walker *walker, const struct stack_state *state,
					 enum luge_end end)
{
	const struct frame *frame = &state->frames[state->depth];
	struct luge_item *item = &walker->output->discarded;
	uint64_t at_ns = now_in_window(walker), duration_ns = age_ns(walker, frame, at_ns);

	if (frame->info->gives_leaves) {
		give_waited(walker, frame);
		give_capture(walker, frame);
		item = luge_output_add(walker->output);
	}
	item->kind = LUGE_ITEM_LEAVE;
	item->end = (uint8_t)end;
	item->entered = frame->entered;
	item->outermost = frame->outermost;
	item->function = frame->function;
	item->depth = state->depth - 1;
	item->lane = state->lane;
	item->position = walker->position;
	item->at_ns = at_ns;
	item->leave.duration_ns = duration_ns;
	item->leave.self_ns = duration_ns - frame->children_ns;
	item->leave.tracer_ps =
		luge_tracer_ps(walker->trace, 1, walker->running.calls_seen - frame->calls_before);
	item->leave.caller = frame[-1].function;
	item->leave.open_at_end = walker->at_thread_end;
	return item;
}

/* It stops at the first frame that is too short so far, since its callees are shorter still. */
void luge_walker_announce(struct walker *walker, struct stack_state *state)
{
	if (walker->running.now_ns < walker->selection.from_ns)
		return;
	for (; state->unannounced; state->unannounced--) {
		struct frame *frame = &state->frames[state->depth - state->unannounced + 1];

		if (is_too_young(walker, frame))
			return;
		if (walker->relay)
			walker->relay->enter(walker, state, frame);
		else
			luge_walker_give_enter(walker, state, frame);
	}
}

static void take_capture(struct walker *walker, struct frame *frame)
{
	if (frame->capture) {
		frame->capture->has_result = true;
		frame->capture->result = walker->arriving->result;
		return;
	}
	frame->capture = walker->arriving;
	walker->arriving = NULL;
}

/* Counts a call in, and returns whether the call filter and the selection may keep it. */
static bool admit(const struct walker *walker, struct stack_state *state,
		  const struct luge_function_info *info)
{
	state->filter_depth += info->is_root || state->filter_depth;
	state->inside_depth += info->is_inside_root || state->inside_depth;
	return state->filter_depth && state->filter_depth <= walker->call_filter_max_depth &&
	       state->inside_depth && info->selected &&
	       !(info->is_part && state->frames[state->depth].function == info->function) &&
	       state->depth < walker->selection.max_depth &&
	       walker->running.now_ns <= walker->selection.to_ns;
}

/*
 * Takes the age of a dated checkpoint's next frame. A checkpoint does not say that a frame's exit
 * will be missing because its function was disabled meanwhile.
 */
static struct luge_frame_age take_age(struct walker *walker, const struct luge_function_info *info)
{
	walker->output->findings.lacks_dates |= info->was_disabled || info->has_unknown_periods;
	walker->age_count--;
	return *walker->ages++;
}

void luge_walker_enter(struct walker *walker, const struct luge_stack *stack, uint32_t id,
		       bool entered)
{
	struct stack_state *state = state_of(walker, stack);
	struct luge_function_info *info = luge_function_info_of(walker->infos, id);
	uint64_t position = walker->position, earlier_ns = 0;
	struct luge_frame_age age = {0};
	struct frame *frame;

	if (!state || !luge_output_check(walker->output, info ? 0 : -ENOMEM))
		return;
	walker->output->findings.has_coroutines |= luge_stack_is_coroutine(stack);
	if (walker->age_count && !entered && !stack->id)
		age = take_age(walker, info);
	walker->position += entered;
	walker->running.calls_seen += entered && is_in_window(walker);
	if (!admit(walker, state, info)) {
		state->frames[state->depth].hidden_above++;
		return;
	}
	frame = luge_walker_push(walker, state, id, info);
	if (!frame)
		return;
	if (age.ticks)
		earlier_ns = LUGE_MIN(luge_tracefile_span_ns(walker->trace, age.ticks),
				      now_in_window(walker));
	frame->start_ns = now_in_window(walker) - earlier_ns;
	frame->unpaused_start_ns = unpaused_now_ns(walker) - earlier_ns;
	frame->paused_before_ns = walker->running.paused_ns;
	frame->calls_before = walker->running.calls_seen;
	frame->position = position;
	frame->entered = (entered && is_in_window(walker)) || age.is_entered;
	frame->runner = walker->runner;
	if (walker->arriving && entered)
		take_capture(walker, frame);
	luge_walker_announce(walker, state);
}

/* A missing exit proves nothing about a function whose exit sled was not patched by then. */
static bool exit_went_unrecorded(const struct walker *walker, const struct frame *frame)
{
	for (size_t i = 0; i < walker->trace->changes.count; i++) {
		const struct luge_patch_change *change = &walker->trace->changes.items[i];

		if (frame->id - change->first_function < change->function_count &&
		    walker->trace_start_ns + luge_tracefile_ns(walker->trace, change->ticks,
							       change->ticks) <=
			    walker->running.now_ns)
			return true;
	}
	return frame->info->lacks_exit;
}

static void finish(struct walker *walker, struct stack_state *state, enum luge_end end)
{
	struct frame *frame = &state->frames[state->depth];
	uint64_t at_ns = now_in_window(walker);

	if (!frame->entered || walker->is_off || walker->running.now_ns > walker->selection.to_ns ||
	    (frame->info->has_unknown_periods &&
	     frame->start_ns <= walker->trace_start_ns + walker->trace->summary_end_ns) ||
	    (end >= LUGE_END_UNWOUND && exit_went_unrecorded(walker, frame)))
		end = LUGE_END_CUT;
	frame[-1].children_ns += age_ns(walker, frame, at_ns);
	luge_wait_add(&frame[-1].children_wait,
		      waited_by(frame, age_ns(walker, frame, at_ns)).total);
	if (walker->relay) {
		walker->relay->leave(walker, state, end);
	} else if (!walker->is_silent) {
		walker->output->findings.totals.calls += frame->entered;
		luge_walker_give_leave(walker, state, end);
	}
}

/* Only the reader that saw the frame begin can finish it, so this notes what that one needs. */
static void note_inherited_end(struct walker *walker, struct frame *frame, enum luge_end end)
{
	struct inherited_end note = {
		.totals = walker->running,
		.position = walker->position,
		.children_ns = frame->children_ns,
		.self_wait = frame->self_wait,
		.children_wait = frame->children_wait,
		.capture = frame->capture,
		.end = end,
		.is_off = walker->is_off,
	};

	walker->inherited_count--;
	walker->has_missed_sequel |= end == LUGE_END_TAIL_OUT && frame->info->gives_sequels;
	if (luge_output_check(walker->output, LUGE_APPEND(&walker->inherited_ends, note)))
		frame->capture = NULL;
}

void luge_walker_leave(struct walker *walker, const struct luge_stack *stack, enum luge_end end)
{
	struct stack_state *state = state_of(walker, stack);
	struct frame *frame;

	if (!state)
		return;
	frame = &state->frames[state->depth];
	state->filter_depth -= state->filter_depth > 0;
	state->inside_depth -= state->inside_depth > 0;
	if (frame->hidden_above) {
		frame->hidden_above--;
		return;
	}
	luge_walker_announce(walker, state);
	if (walker->arriving && end == LUGE_END_RETURN)
		take_capture(walker, frame);
	if (!state->id && state->depth == walker->inherited_count)
		note_inherited_end(walker, frame, end);
	else if (!state->unannounced)
		finish(walker, state, end);
	else
		luge_wait_add(&frame[-1].self_wait, frame->self_wait);
	/* In a splice the stack lacks this frame, but no such function ends in one. */
	if (end == LUGE_END_TAIL_OUT && frame->info->gives_sequels && !state->unannounced &&
	    !state->id)
		luge_walker_await_sequel(walker, frame, stack->frames[stack->depth + 1].sp);
	state->unannounced -= state->unannounced > 0;
	if (frame->capture)
		free(frame->capture);
	--*open_count(walker, state, frame->info);
	state->depth--;
}
