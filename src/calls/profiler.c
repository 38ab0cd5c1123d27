#include "calls/profiler.h"

#include <errno.h>

#include "calls/plain_calls.h"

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
	struct luge_profiler *fold;
	struct luge_profiler_frame *top;
	struct whole_call *next;
	uint64_t now;
	uint64_t last_ticks;
};

static struct luge_profiler *fold_of(const struct luge_calls_observer *observer)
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

static uint64_t advance(struct luge_profiler *fold, uint64_t ticks)
{
	return fold->now += elapse(&fold->progress.last_ticks, ticks);
}

/* Grows the stack's lane to the capacity of the stack. */
static int reserve_lane(struct luge_profiler *fold, const struct luge_stack *stack)
{
	struct luge_allocator *allocator = fold->sums.allocator;
	struct luge_profiler_lane *lane;

	if (luge_reserve(allocator, (void *)&fold->lanes, &fold->lane_count, (size_t)stack->id + 1,
			 sizeof(*fold->lanes)) < 0)
		return -ENOMEM;
	lane = &fold->lanes[stack->id];
	return luge_reserve(allocator, (void *)&lane->frames, &lane->capacity, stack->capacity,
			    sizeof(*lane->frames));
}

/* Out of memory, the call goes to the root, which nobody reads. */
static LUGE_ALWAYS_INLINE void open_frame(struct luge_profiler *fold,
					  struct luge_profiler_frame *frame, uint32_t function,
					  uint64_t start, bool entered)
{
	uint32_t path = luge_profile_path(&fold->sums, frame[-1].path, function);

	*frame = (struct luge_profiler_frame){.path = path, .entered = entered, .start = start};
	if (LUGE_UNLIKELY(!path))
		fold->is_out_of_memory = true;
}

static inline void add_alike(struct luge_profile *sums, struct whole_call call, uint64_t count)
{
	struct luge_path *path = luge_profile_change_path(sums, call.path);

	path->calls += count;
	path->total_ticks += count * call.ticks;
	if (LUGE_UNLIKELY(call.ticks < path->min_ticks))
		path->min_ticks = call.ticks;
	if (LUGE_UNLIKELY(call.ticks > path->max_ticks))
		path->max_ticks = call.ticks;
}

static void add_calls(struct luge_profiler *fold, uint32_t path, uint64_t ticks, uint64_t count)
{
	struct luge_bucket bucket = {.function = fold->sums.paths[path].function,
				     .number = luge_histogram_bucket(ticks),
				     .count = count};

	if (luge_histograms_add(&fold->sums.histograms, bucket) < 0)
		fold->is_out_of_memory = true;
	add_alike(&fold->sums, (struct whole_call){.path = path, .ticks = ticks}, count);
}

/*
 * Adds whole calls to the histograms. Finding a bucket takes a chain of loads, and a processor that
 * may not speculate past a store would run those chains one by one. So all buckets are found before
 * any is updated. A call that needs a new bucket is added last, since adding one can move the
 * others.
 */
static void add_whole_calls(struct luge_profiler *fold, struct whole_call *calls, size_t count)
{
	struct luge_profile *sums = &fold->sums;
	/*
	 * A local copy, so that the compiler knows that stores to cells and paths cannot change it.
	 */
	struct luge_histograms histograms = sums->histograms;
	size_t waiting_count = 0;

	for (size_t i = 0; i < count; i++)
		calls[i].cell = luge_histograms_probe(
			&histograms, luge_histograms_key(sums->paths[calls[i].path].function,
							 luge_histogram_bucket(calls[i].ticks)));
	for (size_t i = 0; i < count; i++) {
		if (luge_histograms_increment(&histograms, calls[i].cell))
			add_alike(sums, calls[i], 1);
		else
			calls[waiting_count++] = calls[i];
	}
	for (size_t i = 0; i < waiting_count; i++)
		add_calls(fold, calls[i].path, calls[i].ticks, 1);
}

static void add_partial_call(struct luge_profiler *fold, const struct luge_profiler_frame *frame,
			     uint64_t now)
{
	struct luge_path *path = luge_profile_change_path(&fold->sums, frame->path);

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
	open_frame(batch->fold, ++batch->top, function, batch->now, entered);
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
		add_partial_call(batch->fold, frame, batch->now);
		return;
	}
	batch->next->path = frame->path;
	batch->next++->ticks = batch->now - frame->start;
}

/* Takes plain calls and returns, up to BATCH_SLOTS of them. Returns the first slot that is left. */
static const struct luge_slot *feed_batch(struct luge_profiler *fold, const struct luge_slot *slot,
					  const struct luge_slot *end)
{
	struct luge_profiler_lane *lane = &fold->lanes[fold->calls->current->id];
	struct whole_call calls[BATCH_SLOTS];
	struct batch batch = {.fold = fold,
			      .top = &lane->frames[lane->depth],
			      .next = calls,
			      .now = fold->now,
			      .last_ticks = fold->progress.last_ticks};

	slot = luge_calls_feed_plain(fold->calls, &batch.observer, enter_in_batch, leave_in_batch,
				     slot, slot + LUGE_MIN(end - slot, BATCH_SLOTS));
	lane->depth = (size_t)(batch.top - lane->frames);
	fold->now = batch.now;
	fold->progress.last_ticks = batch.last_ticks;
	if (luge_stack_is_coroutine(fold->calls->current)) {
		for (const struct whole_call *call = calls; call < batch.next; call++)
			luge_profile_mark(&fold->sums, call->path, LUGE_PATH_ON_COROUTINE);
	}
	add_whole_calls(fold, calls, (size_t)(batch.next - calls));
	return slot;
}

/*
 * The fast path for a loop around a leaf function, whose calls change no frame. The two slots
 * before `slot` were such a call. Returns the first slot that is not part of another.
 */
static const struct luge_slot *
feed_repeats(struct luge_profiler *fold, const struct luge_slot *slot, const struct luge_slot *end)
{
	const struct luge_profiler_lane *lane = &fold->lanes[fold->calls->current->id];
	uint32_t path = luge_profile_path(&fold->sums, lane->frames[lane->depth].path,
					  luge_slot_function(slot - 2));
	uint32_t counts[SHORT_CALL_TICKS] = {0};
	uint64_t last_ticks = fold->progress.last_ticks;
	const struct luge_slot *first = slot;

	for (; end - slot >= 2 && luge_slots_repeat(slot); slot += 2) {
		uint64_t ticks;

		elapse(&last_ticks, luge_slot_ticks(&slot[0]));
		ticks = elapse(&last_ticks, luge_slot_ticks(&slot[1]));
		if (LUGE_LIKELY(ticks < SHORT_CALL_TICKS))
			counts[ticks]++;
		else
			add_calls(fold, path, ticks, 1);
	}
	for (uint64_t ticks = 0; ticks < SHORT_CALL_TICKS; ticks++) {
		if (counts[ticks])
			add_calls(fold, path, ticks, counts[ticks]);
	}
	advance(fold, last_ticks);
	fold->calls->event_count += (uint64_t)(slot - first);
	fold->calls->last_ticks = luge_slot_ticks(slot - 1);
	return slot;
}

static bool has_lane(struct luge_profiler *fold, const struct luge_stack *stack)
{
	if (!fold->is_out_of_memory && reserve_lane(fold, stack) < 0)
		fold->is_out_of_memory = true;
	return !fold->is_out_of_memory;
}

static void push(struct luge_profiler *fold, const struct luge_stack *stack, uint32_t function,
		 uint64_t start, bool entered)
{
	if (has_lane(fold, stack)) {
		struct luge_profiler_lane *lane = &fold->lanes[stack->id];

		open_frame(fold, &lane->frames[++lane->depth], function, start, entered);
	}
}

/* Marks the path, so that a reader can tell whether a move between threads spoilt its times. */
static void mark(struct luge_profiler *fold, const struct luge_stack *stack, size_t depth,
		 unsigned marks)
{
	if (luge_stack_is_coroutine(stack) && !fold->is_out_of_memory)
		luge_profile_mark(&fold->sums, fold->lanes[stack->id].frames[depth].path,
				  LUGE_PATH_ON_COROUTINE | marks);
}

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t function, uint64_t ticks, bool entered)
{
	struct luge_profiler *fold = fold_of(observer);

	push(fold, stack, function, advance(fold, ticks), entered);
	if (!entered && fold->is_in_event)
		mark(fold, stack, stack->depth, LUGE_PATH_LACKED_ENTRY);
	if (stack->frames[stack->depth].tail_callers && stack->depth > 1)
		mark(fold, stack, stack->depth - 1, LUGE_PATH_JUMPED);
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	struct luge_profiler *fold = fold_of(observer);
	uint64_t now = advance(fold, ticks);
	const struct luge_profiler_frame *frame;

	if (fold->is_out_of_memory)
		return;
	mark(fold, stack, fold->lanes[stack->id].depth,
	     end == LUGE_END_UNWOUND ? LUGE_PATH_UNWOUND : 0);
	frame = &fold->lanes[stack->id].frames[fold->lanes[stack->id].depth--];
	if (!frame->entered || end >= LUGE_END_OPEN || fold->progress.is_off)
		add_partial_call(fold, frame, now);
	else
		add_calls(fold, frame->path, now - frame->start, 1);
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	struct luge_profiler *fold = fold_of(observer);
	unsigned kind = luge_slot_kind(slot);

	if (kind == LUGE_SLOT_PAUSE_END && fold->progress.in_pause)
		fold->sums.paused_ticks +=
			elapse(&fold->progress.last_ticks, luge_slot_ticks(slot));
	else if (kind == LUGE_SLOT_PAUSE_BEGIN)
		advance(fold, luge_slot_ticks(slot));
	fold->progress.in_pause = kind == LUGE_SLOT_PAUSE_BEGIN;
}

/* A frame's stamp is its age, and in the lowest bit whether it was entered. */
static uint64_t stamp(const struct luge_calls_observer *observer, const struct luge_stack *stack,
		      size_t depth)
{
	const struct luge_profiler *fold = fold_of(observer);
	const struct luge_profiler_frame *frame = &fold->lanes[stack->id].frames[depth];

	return (fold->now - frame->start) << 1 | frame->entered;
}

static void on_reopen(struct luge_calls_observer *observer, const struct luge_stack *stack,
		      uint32_t function, uint64_t stamped, bool entered)
{
	struct luge_profiler *fold = fold_of(observer);

	(void)entered;
	push(fold, stack, function, fold->now - (stamped >> 1), stamped & 1);
}

int luge_profiler_init(struct luge_profiler *fold, struct luge_calls *calls,
		       struct luge_allocator *allocator, uint64_t max_paths)
{
	*fold = (struct luge_profiler){.observer = {on_enter, on_leave, on_other, stamp},
				       .calls = calls};
	return luge_profile_init(&fold->sums, allocator, max_paths);
}

void luge_profiler_release(struct luge_profiler *fold)
{
	struct luge_allocator *allocator = fold->sums.allocator;

	for (size_t i = 0; i < fold->lane_count; i++)
		luge_release(allocator, fold->lanes[i].frames,
			     fold->lanes[i].capacity * sizeof(*fold->lanes[i].frames));
	luge_release(allocator, fold->lanes, fold->lane_count * sizeof(*fold->lanes));
	luge_profile_release(&fold->sums);
}

static int restart_calls(struct luge_profiler *fold)
{
	luge_calls_release(fold->calls);
	return luge_calls_init(fold->calls, fold->sums.allocator, &fold->observer);
}

int luge_profiler_begin_thread(struct luge_profiler *fold, uint32_t serial)
{
	fold->progress.thread_serial = fold->progress.latest_serial = serial;
	fold->progress.sequence = fold->progress.in_pause = 0;
	fold->sums.thread_count++;
	return restart_calls(fold);
}

/* A thread's first slots declare its stacks, and may have no time. */
static void start_clock(struct luge_profiler *fold, const struct luge_slot *slots, size_t count)
{
	for (size_t i = 0; i < count && !fold->progress.last_ticks; i++) {
		if (luge_slot_kind(&slots[i]) < LUGE_SLOT_FIRST_UNTIMED)
			fold->progress.last_ticks = luge_slot_ticks(&slots[i]);
	}
}

static void step(struct luge_profiler *fold, const struct luge_slot *slot)
{
	fold->is_in_event = luge_slot_is_event(luge_slot_kind(slot));
	if (luge_calls_step(fold->calls, slot) < 0)
		fold->is_out_of_memory = true;
}

int luge_profiler_feed(struct luge_profiler *fold, const struct luge_slot *slots, size_t count)
{
	struct luge_calls *calls = fold->calls;
	const struct luge_slot *end = slots + count;
	uint64_t events_before = calls->event_count;

	start_clock(fold, slots, count);
	while (slots < end && has_lane(fold, calls->current)) {
		const struct luge_slot *rest =
			fold->progress.is_off ? slots : feed_batch(fold, slots, end);

		if (rest - slots == BATCH_SLOTS && luge_slots_are_leaf_call(rest - 2))
			rest = feed_repeats(fold, rest, end);
		else if (rest < end && rest - slots < BATCH_SLOTS)
			step(fold, rest++);
		slots = rest;
	}
	fold->progress.sequence += count;
	fold->sums.event_count += calls->event_count - events_before;
	return fold->is_out_of_memory ? -ENOMEM : 0;
}

void luge_profiler_pass_change(struct luge_profiler *fold, const struct luge_patch_change *change)
{
	struct luge_profiler_progress *progress = &fold->progress;

	/* A call that began while recording was off ends at its last event. */
	luge_calls_pass_change(fold->calls, change,
			       progress->is_off ? progress->last_ticks : change->ticks);
	if (change->reason == LUGE_CHANGE_OFF || change->reason == LUGE_CHANGE_ON)
		progress->is_off = change->reason == LUGE_CHANGE_OFF;
	progress->change_count++;
}

int luge_profiler_end_thread(struct luge_profiler *fold, uint64_t ticks)
{
	luge_calls_end_all(fold->calls, fold->progress.is_off ? fold->progress.last_ticks : ticks,
			   LUGE_END_OPEN);
	fold->progress.thread_serial = fold->progress.last_ticks = 0;
	return fold->is_out_of_memory ? -ENOMEM : 0;
}

int luge_profiler_resume(struct luge_profiler *fold, const struct luge_profiler_progress *progress,
			 const struct luge_slot *checkpoint, size_t count)
{
	int error = restart_calls(fold);

	fold->observer.enter = on_reopen;
	if (!error && count)
		error = luge_calls_feed(fold->calls, checkpoint, count);
	fold->observer.enter = on_enter;
	fold->progress = *progress;
	return fold->is_out_of_memory ? -ENOMEM : error;
}
