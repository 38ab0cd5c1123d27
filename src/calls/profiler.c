#include "calls/profiler.h"

#include <errno.h>

#include "calls/calls.h"

enum {
	/* Odd, so that a batch in a long loop can end after a return. */
	BATCH_SLOTS = 511,
	SHORT_CALL_TICKS = 256,
};

struct whole_call {
	uint32_t path;
	uint32_t cell; /* the cell of its histogram bucket */
	uint64_t ticks;
};

/* The profiler's state that changes with every slot, copied so that it can stay in registers. */
struct batch {
	struct luge_calls_observer observer;
	struct luge_profiler *profiler;
	struct luge_profiler_frame *top;
	struct whole_call *next;
	uint64_t now;
	uint64_t last_ticks;
};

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

/* Out of memory, the call goes to the root, which nobody reads. */
static LUGE_ALWAYS_INLINE void open_frame(struct luge_profiler *profiler,
					  struct luge_profiler_frame *frame, uint32_t function,
					  uint64_t start, bool entered)
{
	uint32_t path = luge_profile_path(&profiler->profile, frame[-1].path, function);

	*frame = (struct luge_profiler_frame){.path = path, .entered = entered, .start = start};
	if (LUGE_UNLIKELY(!path))
		profiler->is_out_of_memory = true;
}

static inline void add_alike(struct luge_profile *profile, struct whole_call call, uint64_t count)
{
	struct luge_path *path = luge_profile_change_path(profile, call.path);

	path->calls += count;
	path->total_ticks += count * call.ticks;
	if (LUGE_UNLIKELY(call.ticks < path->min_ticks))
		path->min_ticks = call.ticks;
	if (LUGE_UNLIKELY(call.ticks > path->max_ticks))
		path->max_ticks = call.ticks;
}

static void add_calls(struct luge_profiler *profiler, uint32_t path, uint64_t ticks, uint64_t count)
{
	struct luge_bucket bucket = {.function = profiler->profile.paths[path].function,
				     .number = luge_histogram_bucket(ticks),
				     .count = count};

	if (luge_histograms_add(&profiler->profile.histograms, bucket) < 0)
		profiler->is_out_of_memory = true;
	add_alike(&profiler->profile, (struct whole_call){.path = path, .ticks = ticks}, count);
}

/*
 * Adds whole calls to the histograms. Finding a bucket takes a chain of loads, and a processor that
 * may not speculate past a store would run those chains one by one. So all buckets are found before
 * any is updated. A call that needs a new bucket is added last, since adding one can move the
 * others.
 */
static void add_whole_calls(struct luge_profiler *profiler, struct whole_call *calls, size_t count)
{
	struct luge_profile *profile = &profiler->profile;
	/* A local copy, so the compiler knows that stores to cells and paths cannot change it. */
	struct luge_histograms histograms = profile->histograms;
	size_t waiting_count = 0;

	for (size_t i = 0; i < count; i++)
		calls[i].cell = luge_histograms_probe(
			&histograms, luge_histograms_key(profile->paths[calls[i].path].function,
							 luge_histogram_bucket(calls[i].ticks)));
	for (size_t i = 0; i < count; i++) {
		if (luge_histograms_increment(&histograms, calls[i].cell))
			add_alike(profile, calls[i], 1);
		else
			calls[waiting_count++] = calls[i];
	}
	for (size_t i = 0; i < waiting_count; i++)
		add_calls(profiler, calls[i].path, calls[i].ticks, 1);
}

static void add_partial_call(struct luge_profiler *profiler,
			     const struct luge_profiler_frame *frame, uint64_t now)
{
	struct luge_path *path = luge_profile_change_path(&profiler->profile, frame->path);

	path->calls += frame->entered;
	path->total_ticks += now - frame->start;
}

static LUGE_ALWAYS_INLINE void enter_in_batch(struct luge_calls_observer *observer,
					      const struct luge_stack *stack, uint32_t function,
					      uint64_t ticks, bool entered)
{
	struct batch *batch = LUGE_CONTAINER_OF(observer, struct batch, observer);

	(void)stack;
	batch->now += elapse(&batch->last_ticks, ticks);
	open_frame(batch->profiler, ++batch->top, function, batch->now, entered);
}

static LUGE_ALWAYS_INLINE void leave_in_batch(struct luge_calls_observer *observer,
					      const struct luge_stack *stack, uint64_t ticks,
					      enum luge_end end)
{
	struct batch *batch = LUGE_CONTAINER_OF(observer, struct batch, observer);
	const struct luge_profiler_frame *frame = batch->top--;

	(void)stack;
	(void)end;
	batch->now += elapse(&batch->last_ticks, ticks);
	if (LUGE_UNLIKELY(!frame->entered)) {
		add_partial_call(batch->profiler, frame, batch->now);
		return;
	}
	batch->next->path = frame->path;
	batch->next++->ticks = batch->now - frame->start;
}

/* Takes plain calls and returns, up to BATCH_SLOTS of them. Returns the first slot that is left. */
static const struct luge_slot *feed_batch(struct luge_profiler *profiler,
					  const struct luge_slot *slot, const struct luge_slot *end)
{
	struct luge_profiler_lane *lane = &profiler->lanes[profiler->calls->current->id];
	struct whole_call calls[BATCH_SLOTS];
	struct batch batch = {.profiler = profiler,
			      .top = &lane->frames[lane->depth],
			      .next = calls,
			      .now = profiler->now,
			      .last_ticks = profiler->progress.last_ticks};

	slot = luge_calls_feed_plain(profiler->calls, &batch.observer, enter_in_batch,
				     leave_in_batch, false, slot,
				     slot + LUGE_MIN(end - slot, BATCH_SLOTS));
	lane->depth = (size_t)(batch.top - lane->frames);
	profiler->now = batch.now;
	profiler->progress.last_ticks = batch.last_ticks;
	if (luge_stack_is_coroutine(profiler->calls->current)) {
		for (const struct whole_call *call = calls; call < batch.next; call++)
			luge_profile_mark(&profiler->profile, call->path, LUGE_PATH_ON_COROUTINE);
	}
	add_whole_calls(profiler, calls, (size_t)(batch.next - calls));
	return slot;
}

/*
 * The fast path for a loop around a leaf function, whose calls change no frame. The two slots
 * before `slot` were such a call. Returns the first slot that is not part of another.
 */
static const struct luge_slot *feed_repeats(struct luge_profiler *profiler,
					    const struct luge_slot *slot,
					    const struct luge_slot *end)
{
	const struct luge_profiler_lane *lane = &profiler->lanes[profiler->calls->current->id];
	uint32_t path = luge_profile_path(&profiler->profile, lane->frames[lane->depth].path,
					  luge_slot_function(slot - 2));
	uint32_t counts[SHORT_CALL_TICKS] = {0};
	uint64_t last_ticks = profiler->progress.last_ticks;
	const struct luge_slot *first = slot;

	for (; end - slot >= 2 && luge_slots_repeat(slot); slot += 2) {
		uint64_t ticks;

		elapse(&last_ticks, luge_slot_ticks(&slot[0]));
		ticks = elapse(&last_ticks, luge_slot_ticks(&slot[1]));
		if (LUGE_LIKELY(ticks < SHORT_CALL_TICKS))
			counts[ticks]++;
		else
			add_calls(profiler, path, ticks, 1);
	}
	for (uint64_t ticks = 0; ticks < SHORT_CALL_TICKS; ticks++) {
		if (counts[ticks])
			add_calls(profiler, path, ticks, counts[ticks]);
	}
	advance(profiler, last_ticks);
	profiler->calls->event_count += (uint64_t)(slot - first);
	profiler->calls->last_ticks = luge_slot_ticks(slot - 1);
	return slot;
}

static bool has_lane(struct luge_profiler *profiler, const struct luge_stack *stack)
{
	if (!profiler->is_out_of_memory && reserve_lane(profiler, stack) < 0)
		profiler->is_out_of_memory = true;
	return !profiler->is_out_of_memory;
}

static void push(struct luge_profiler *profiler, const struct luge_stack *stack, uint32_t function,
		 uint64_t start, bool entered)
{
	if (has_lane(profiler, stack)) {
		struct luge_profiler_lane *lane = &profiler->lanes[stack->id];

		open_frame(profiler, &lane->frames[++lane->depth], function, start, entered);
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
	if (!frame->entered || end >= LUGE_END_OPEN || profiler->progress.is_off)
		add_partial_call(profiler, frame, now);
	else
		add_calls(profiler, frame->path, now - frame->start, 1);
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	struct luge_profiler *profiler = profiler_of(observer);
	unsigned kind = luge_slot_kind(slot);

	if (kind == LUGE_SLOT_PAUSE_END && profiler->progress.in_pause)
		profiler->profile.paused_ticks +=
			elapse(&profiler->progress.last_ticks, luge_slot_ticks(slot));
	else if (kind == LUGE_SLOT_PAUSE_BEGIN)
		advance(profiler, luge_slot_ticks(slot));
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

	start_clock(profiler, slots, count);
	while (slots < end && has_lane(profiler, calls->current)) {
		const struct luge_slot *rest =
			profiler->progress.is_off ? slots : feed_batch(profiler, slots, end);

		if (rest - slots == BATCH_SLOTS && luge_slots_are_leaf_call(rest - 2))
			rest = feed_repeats(profiler, rest, end);
		else if (rest < end && rest - slots < BATCH_SLOTS)
			step(profiler, rest++);
		slots = rest;
	}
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
