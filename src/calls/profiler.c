#include "calls/profiler.h"

#include <errno.h>

#include "calls/plain_calls.h"

static struct luge_profiler *profiler_of(const struct luge_calls_observer *observer)
{
	return LUGE_CONTAINER_OF(observer, struct luge_profiler, observer);
}

/* The ticks since the last slot; 0 if the counter has stepped back. */
static inline uint64_t elapse(uint64_t *last_ticks, uint64_t ticks)
{
	int64_t elapsed = luge_ticks_since(ticks, *last_ticks);

	if (LUGE_UNLIKELY(elapsed < 0))
		return 0;
	*last_ticks = ticks;
	return (uint64_t)elapsed;
}

static uint64_t advance(struct luge_profiler *profiler, uint64_t ticks)
{
	return profiler->now += elapse(&profiler->progress.last_ticks, ticks);
}

/* Grows the stack's lane to the capacity of the stack. */
static int reserve_lane(struct luge_profiler *profiler, const struct luge_stack *stack)
{
	struct luge_allocator *allocator = profiler->profile.tree.allocator;
	struct luge_profiler_lane *lane;

	if (luge_reserve(allocator, (void *)&profiler->lanes, &profiler->lane_count,
			 (size_t)stack->id + 1, sizeof(*profiler->lanes)) < 0)
		return -ENOMEM;
	lane = &profiler->lanes[stack->id];
	return luge_reserve(allocator, (void *)&lane->frames, &lane->capacity, stack->capacity,
			    sizeof(*lane->frames));
}

static void add_partial_call(struct luge_profiler *profiler,
			     const struct luge_profiler_frame *frame, uint64_t now)
{
	struct luge_path *path = luge_profile_change_path(&profiler->profile, frame->path);

	path->calls += frame->entered;
	path->total_ticks += now - frame->start;
}

static bool has_lane(struct luge_profiler *profiler, const struct luge_stack *stack)
{
	if (!profiler->is_out_of_memory && reserve_lane(profiler, stack) < 0)
		profiler->is_out_of_memory = true;
	return !profiler->is_out_of_memory;
}

/* Out of memory, the call goes to the root, which nobody reads. */
static void push(struct luge_profiler *profiler, const struct luge_stack *stack, uint32_t function,
		 uint64_t start, bool entered)
{
	if (has_lane(profiler, stack)) {
		struct luge_profiler_lane *lane = &profiler->lanes[stack->id];
		uint32_t path = luge_profile_path(&profiler->profile,
						  lane->frames[lane->depth].path, function);

		lane->frames[++lane->depth] = (struct luge_profiler_frame){
			.path = path, .entered = entered, .start = start};
		profiler->is_out_of_memory = !path;
	}
}

/* Marks the path, so that a reader can tell whether a move between threads spoilt its times. */
static void mark(struct luge_profiler *profiler, const struct luge_stack *stack, size_t depth,
		 unsigned marks)
{
	if (luge_stack_is_coroutine(stack) && !profiler->is_out_of_memory)
		luge_profile_mark(&profiler->profile, profiler->lanes[stack->id].frames[depth].path,
				  LUGE_PATH_ON_COROUTINE | marks);
}

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t function, uint64_t ticks, bool entered)
{
	struct luge_profiler *profiler = profiler_of(observer);

	push(profiler, stack, function, advance(profiler, ticks), entered);
	if (!entered && profiler->is_in_event)
		mark(profiler, stack, stack->depth, LUGE_PATH_LACKED_ENTRY);
	if (stack->frames[stack->depth].tail_callers && stack->depth > 1)
		mark(profiler, stack, stack->depth - 1, LUGE_PATH_JUMPED);
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	struct luge_profiler *profiler = profiler_of(observer);
	uint64_t now = advance(profiler, ticks);
	const struct luge_profiler_frame *frame;

	if (profiler->is_out_of_memory)
		return;
	mark(profiler, stack, profiler->lanes[stack->id].depth,
	     end == LUGE_END_UNWOUND ? LUGE_PATH_UNWOUND : 0);
	frame = &profiler->lanes[stack->id].frames[profiler->lanes[stack->id].depth--];
	if (end == LUGE_END_TAIL_OUT)
		luge_profile_mark(&profiler->profile, frame->path, LUGE_PATH_JUMPED_OUT);
	if (!frame->entered || end >= LUGE_END_OPEN || profiler->progress.is_off)
		add_partial_call(profiler, frame, now);
	else if (luge_profile_add_calls(&profiler->profile, frame->path, now - frame->start, 1) < 0)
		profiler->is_out_of_memory = true;
}

/* The time of a call that has no path of its own is that of its nearest caller that has. */
static void add_wait_on(struct luge_profiler *profiler, const struct luge_stack *stack,
			struct luge_wait wait)
{
	const struct luge_profiler_lane *lane = &profiler->lanes[stack->id];
	struct luge_profile *profile = &profiler->profile;
	size_t depth = lane->depth;

	while (depth && profile->paths[lane->frames[depth].path].parent == LUGE_PATH_UNPLACED)
		depth--;
	if (depth)
		luge_wait_add(
			&luge_profile_change_path(profile, lane->frames[depth].path)->self_wait,
			wait);
}

void luge_profiler_add_wait(struct luge_profiler *profiler, struct luge_wait wait)
{
	const struct luge_calls *calls = profiler->calls;

	if (profiler->progress.is_off || !has_lane(profiler, calls->current))
		return;
	add_wait_on(profiler, calls->current, wait);
	if (calls->current != &calls->stacks.own)
		add_wait_on(profiler, &calls->stacks.own, wait);
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	struct luge_profiler *profiler = profiler_of(observer);
	unsigned kind = luge_slot_kind(slot);

	if (kind == LUGE_SLOT_PAUSE_END && profiler->progress.in_pause)
		profiler->profile.paused_ticks +=
			elapse(&profiler->progress.last_ticks, luge_slot_ticks(slot));
	else if (kind == LUGE_SLOT_PAUSE_BEGIN || kind == LUGE_SLOT_WAIT)
		advance(profiler, luge_slot_ticks(slot));
	if (kind == LUGE_SLOT_WAIT)
		luge_profiler_add_wait(profiler, luge_slot_wait(slot));
	profiler->progress.in_pause = kind == LUGE_SLOT_PAUSE_BEGIN;
}

/* A frame's stamp is its age, and in the lowest bit whether it was entered. */
static uint64_t stamp(const struct luge_calls_observer *observer, const struct luge_stack *stack,
		      size_t depth)
{
	const struct luge_profiler *profiler = profiler_of(observer);
	const struct luge_profiler_frame *frame = &profiler->lanes[stack->id].frames[depth];

	return (profiler->now - frame->start) << 1 | frame->entered;
}

static void on_reopen(struct luge_calls_observer *observer, const struct luge_stack *stack,
		      uint32_t function, uint64_t stamped, bool entered)
{
	struct luge_profiler *profiler = profiler_of(observer);

	(void)entered;
	push(profiler, stack, function, profiler->now - (stamped >> 1), stamped & 1);
}

int luge_profiler_init(struct luge_profiler *profiler, struct luge_calls *calls,
		       struct luge_allocator *allocator, uint64_t max_paths)
{
	*profiler = (struct luge_profiler){.observer = {on_enter, on_leave, on_other, stamp},
					   .calls = calls};
	return luge_profile_init(&profiler->profile, allocator, max_paths);
}

void luge_profiler_release(struct luge_profiler *profiler)
{
	struct luge_allocator *allocator = profiler->profile.tree.allocator;

	for (size_t i = 0; i < profiler->lane_count; i++)
		luge_release(allocator, profiler->lanes[i].frames,
			     profiler->lanes[i].capacity * sizeof(*profiler->lanes[i].frames));
	luge_release(allocator, profiler->lanes, profiler->lane_count * sizeof(*profiler->lanes));
	luge_profile_release(&profiler->profile);
}

static int restart_calls(struct luge_profiler *profiler)
{
	luge_calls_release(profiler->calls);
	return luge_calls_init(profiler->calls, profiler->profile.tree.allocator,
			       &profiler->observer);
}

int luge_profiler_begin_thread(struct luge_profiler *profiler, uint32_t serial)
{
	profiler->progress.thread_serial = profiler->progress.latest_serial = serial;
	profiler->progress.sequence = profiler->progress.in_pause = 0;
	profiler->profile.thread_count++;
	return restart_calls(profiler);
}

/* A thread's first slots declare its stacks, and may have no time. */
static void start_clock(struct luge_profiler *profiler, const struct luge_slot *slots, size_t count)
{
	for (size_t i = 0; i < count && !profiler->progress.last_ticks; i++) {
		if (luge_slot_kind(&slots[i]) < LUGE_SLOT_FIRST_UNTIMED)
			profiler->progress.last_ticks = luge_slot_ticks(&slots[i]);
	}
}

static void step(struct luge_profiler *profiler, const struct luge_slot *slot)
{
	profiler->is_in_event = luge_slot_is_event(luge_slot_kind(slot));
	if (luge_calls_step(profiler->calls, slot) < 0)
		profiler->is_out_of_memory = true;
}

int luge_profiler_feed(struct luge_profiler *profiler, const struct luge_slot *slots, size_t count)
{
	struct luge_calls *calls = profiler->calls;
	const struct luge_slot *end = slots + count;
	uint64_t events_before = calls->event_count;
	struct luge_tally tally;

	start_clock(profiler, slots, count);
	luge_tally_begin(&tally, &profiler->profile);
	while (slots < end && has_lane(profiler, calls->current)) {
		slots = luge_plain_calls_feed(profiler, &tally, slots, end);
		if (slots < end)
			step(profiler, slots++);
	}
	if (luge_tally_finish(&tally) < 0)
		profiler->is_out_of_memory = true;
	profiler->progress.sequence += count;
	profiler->profile.event_count += calls->event_count - events_before;
	return profiler->is_out_of_memory ? -ENOMEM : 0;
}

void luge_profiler_pass_change(struct luge_profiler *profiler,
			       const struct luge_patch_change *change)
{
	struct luge_profiler_progress *progress = &profiler->progress;

	/* A call that began while recording was off ends at its last event. */
	luge_calls_pass_change(profiler->calls, change,
			       progress->is_off ? progress->last_ticks : change->ticks);
	if (change->reason == LUGE_CHANGE_OFF || change->reason == LUGE_CHANGE_ON)
		progress->is_off = change->reason == LUGE_CHANGE_OFF;
	progress->change_count++;
}

int luge_profiler_end_thread(struct luge_profiler *profiler, uint64_t ticks)
{
	luge_calls_end_all(profiler->calls,
			   profiler->progress.is_off ? profiler->progress.last_ticks : ticks,
			   LUGE_END_OPEN);
	profiler->progress.thread_serial = profiler->progress.last_ticks = 0;
	return profiler->is_out_of_memory ? -ENOMEM : 0;
}

int luge_profiler_resume(struct luge_profiler *profiler,
			 const struct luge_profiler_progress *progress,
			 const struct luge_slot *checkpoint, size_t count)
{
	int error = restart_calls(profiler);

	profiler->observer.enter = on_reopen;
	if (!error && count)
		error = luge_calls_feed(profiler->calls, checkpoint, count);
	profiler->observer.enter = on_enter;
	profiler->progress = *progress;
	return profiler->is_out_of_memory ? -ENOMEM : error;
}
