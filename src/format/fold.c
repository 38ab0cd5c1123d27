#include "format/fold.h"

#include <errno.h>

#include "format/plain_calls.h"

static struct luge_fold *fold_of(const struct luge_calls_observer *observer)
{
	return LUGE_CONTAINER_OF(observer, struct luge_fold, observer);
}

/* How long it has been since the last slot. A counter that steps back is taken to stand still. */
static inline uint64_t elapse(struct luge_fold *fold, uint64_t ticks)
{
	int64_t elapsed = luge_ticks_since(ticks, fold->progress.last_ticks);

	if (LUGE_UNLIKELY(elapsed < 0))
		return 0;
	fold->progress.last_ticks = ticks;
	return (uint64_t)elapsed;
}

/* Makes sure that the stack's lane is as deep as the stack can be without growing. */
static int reserve_lane(struct luge_fold *fold, const struct luge_stack *stack)
{
	struct luge_allocator *allocator = fold->sums.allocator;
	struct luge_fold_lane *lane;

	if (luge_reserve(allocator, (void *)&fold->lanes, &fold->lane_count, (size_t)stack->id + 1,
			 sizeof(*fold->lanes)) < 0)
		return -ENOMEM;
	lane = &fold->lanes[stack->id];
	return luge_reserve(allocator, (void *)&lane->frames, &lane->capacity, stack->capacity,
			    sizeof(*lane->frames));
}

/* Out of memory, the call goes to the root, which nobody reads. */
static LUGE_ALWAYS_INLINE struct luge_fold_frame *
push(struct luge_fold *fold, const struct luge_stack *stack, uint32_t function)
{
	struct luge_fold_lane *lane = &fold->lanes[stack->id];
	struct luge_fold_frame *frame = &lane->frames[++lane->depth];

	frame->path = luge_sums_path(&fold->sums, frame[-1].path, function);
	if (LUGE_UNLIKELY(!frame->path))
		fold->is_out_of_memory = true;
	return frame;
}

static LUGE_ALWAYS_INLINE void enter_plainly(struct luge_calls_observer *observer,
					     const struct luge_stack *stack, uint32_t function,
					     uint64_t ticks, bool entered)
{
	struct luge_fold *fold = fold_of(observer);
	struct luge_fold_frame *frame = push(fold, stack, function);

	frame->entered = entered;
	frame->start = fold->now += elapse(fold, ticks);
	luge_sums_change_path(&fold->sums, frame->path)->calls += entered;
}

static LUGE_ALWAYS_INLINE void leave_plainly(struct luge_calls_observer *observer,
					     const struct luge_stack *stack, uint64_t ticks,
					     enum luge_end end)
{
	struct luge_fold *fold = fold_of(observer);
	struct luge_fold_lane *lane = &fold->lanes[stack->id];
	const struct luge_fold_frame *frame = &lane->frames[lane->depth--];
	uint64_t duration = (fold->now += elapse(fold, ticks)) - frame->start;
	struct luge_path *path = luge_sums_change_path(&fold->sums, frame->path);
	uint32_t bucket;

	path->total_ticks += duration;
	if (LUGE_UNLIKELY(!frame->entered || end >= LUGE_END_OPEN))
		return;
	if (LUGE_UNLIKELY(duration < path->min_ticks))
		path->min_ticks = duration;
	if (LUGE_UNLIKELY(duration > path->max_ticks))
		path->max_ticks = duration;
	bucket = luge_sums_bucket(&fold->sums, path->function, luge_histogram_bucket(duration));
	if (LUGE_LIKELY(bucket))
		luge_sums_change_bucket(&fold->sums, bucket)->count++;
	else
		fold->is_out_of_memory = true;
}

static bool has_lane(struct luge_fold *fold, const struct luge_stack *stack)
{
	if (!fold->is_out_of_memory && reserve_lane(fold, stack) < 0)
		fold->is_out_of_memory = true;
	return !fold->is_out_of_memory;
}

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t function, uint64_t ticks, bool entered)
{
	if (has_lane(fold_of(observer), stack))
		enter_plainly(observer, stack, function, ticks, entered);
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	struct luge_fold *fold = fold_of(observer);

	if (!fold->is_out_of_memory)
		leave_plainly(observer, stack, ticks, fold->progress.is_off ? LUGE_END_CUT : end);
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	struct luge_fold *fold = fold_of(observer);
	unsigned kind = luge_slot_kind(slot);

	if (kind == LUGE_SLOT_PAUSE_END && fold->progress.in_pause)
		fold->sums.paused_ticks += elapse(fold, luge_slot_ticks(slot));
	else if (kind == LUGE_SLOT_PAUSE_BEGIN)
		fold->now += elapse(fold, luge_slot_ticks(slot));
	fold->progress.in_pause = kind == LUGE_SLOT_PAUSE_BEGIN;
}

/* A frame's stamp is its age, and in the lowest bit whether it was entered. */
static uint64_t stamp(const struct luge_calls_observer *observer, const struct luge_stack *stack,
		      size_t depth)
{
	const struct luge_fold *fold = fold_of(observer);
	const struct luge_fold_frame *frame = &fold->lanes[stack->id].frames[depth];

	return (fold->now - frame->start) << 1 | frame->entered;
}

static void on_reopen(struct luge_calls_observer *observer, const struct luge_stack *stack,
		      uint32_t function, uint64_t stamped, bool entered)
{
	struct luge_fold *fold = fold_of(observer);
	struct luge_fold_frame *frame;

	(void)entered;
	if (!has_lane(fold, stack))
		return;
	frame = push(fold, stack, function);
	frame->entered = stamped & 1;
	frame->start = fold->now - (stamped >> 1);
}

int luge_fold_init(struct luge_fold *fold, struct luge_calls *calls,
		   struct luge_allocator *allocator, uint64_t max_paths)
{
	*fold = (struct luge_fold){.observer = {on_enter, on_leave, on_other, stamp},
				   .calls = calls};
	return luge_sums_init(&fold->sums, allocator, max_paths);
}

void luge_fold_release(struct luge_fold *fold)
{
	struct luge_allocator *allocator = fold->sums.allocator;

	for (size_t i = 0; i < fold->lane_count; i++)
		luge_release(allocator, fold->lanes[i].frames,
			     fold->lanes[i].capacity * sizeof(*fold->lanes[i].frames));
	luge_release(allocator, fold->lanes, fold->lane_count * sizeof(*fold->lanes));
	luge_sums_release(&fold->sums);
}

static int restart_calls(struct luge_fold *fold)
{
	luge_calls_release(fold->calls);
	return luge_calls_init(fold->calls, fold->sums.allocator, &fold->observer);
}

int luge_fold_begin_thread(struct luge_fold *fold, uint32_t serial)
{
	fold->progress.thread_serial = serial;
	fold->progress.sequence = fold->progress.in_pause = 0;
	fold->sums.thread_count++;
	return restart_calls(fold);
}

/* A thread's first slots declare its stacks, and may have no time. */
static void start_clock(struct luge_fold *fold, const struct luge_slot *slots, size_t count)
{
	for (size_t i = 0; i < count && !fold->progress.last_ticks; i++) {
		if (luge_slot_kind(&slots[i]) < LUGE_SLOT_FIRST_UNTIMED)
			fold->progress.last_ticks = luge_slot_ticks(&slots[i]);
	}
}

int luge_fold_feed(struct luge_fold *fold, const struct luge_slot *slots, size_t count)
{
	struct luge_calls *calls = fold->calls;
	const struct luge_slot *end = slots + count;
	uint64_t events_before = calls->event_count;

	start_clock(fold, slots, count);
	while (slots < end && has_lane(fold, calls->current)) {
		if (!fold->progress.is_off)
			slots = luge_calls_feed_plain(calls, enter_plainly, leave_plainly, slots,
						      end);
		if (slots < end && luge_calls_step(calls, slots++) < 0)
			fold->is_out_of_memory = true;
	}
	fold->progress.sequence += count;
	fold->sums.event_count += calls->event_count - events_before;
	return fold->is_out_of_memory ? -ENOMEM : 0;
}

void luge_fold_pass_switch(struct luge_fold *fold, const struct luge_switch_record *change)
{
	struct luge_fold_progress *progress = &fold->progress;

	/* A call that began while recording was off ends with the last that was seen of it. */
	luge_calls_pass_switch(fold->calls, change,
			       progress->is_off ? progress->last_ticks : change->ticks);
	if (change->reason == LUGE_SWITCH_OFF || change->reason == LUGE_SWITCH_ON)
		progress->is_off = change->reason == LUGE_SWITCH_OFF;
	progress->switch_count++;
}

int luge_fold_end_thread(struct luge_fold *fold, uint64_t ticks)
{
	luge_calls_end_all(fold->calls, fold->progress.is_off ? fold->progress.last_ticks : ticks,
			   LUGE_END_OPEN);
	fold->progress.thread_serial = fold->progress.last_ticks = 0;
	return fold->is_out_of_memory ? -ENOMEM : 0;
}

int luge_fold_resume(struct luge_fold *fold, const struct luge_fold_progress *progress,
		     const struct luge_slot *checkpoint, size_t count)
{
	int error = restart_calls(fold);

	fold->observer.enter = on_reopen;
	if (!error)
		error = luge_calls_feed(fold->calls, checkpoint, count);
	fold->observer.enter = on_enter;
	fold->progress = *progress;
	return fold->is_out_of_memory ? -ENOMEM : error;
}
