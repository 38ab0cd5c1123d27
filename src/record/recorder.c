#include "record/recorder.h"

#include <pthread.h>

#include "calls/checkpoint.h"
#include "clock/clock.h"
#include "os/memory.h"
#include "os/task.h"
#include "queue/cursor.h"
#include "record/feature.h"
#include "record/gaps.h"
#include "record/helper.h"
#include "record/mode.h"
#include "record/pool.h"
#include "record/ring.h"
#include "record/section.h"
#include "record/stamps.h"
#include "record/workspace.h"
#include "trace/clock_jumps.h"
#include "trace/extents.h"

/* glibc stores these in the thread's descriptor, and would call malloc for a later key. */
#define KEYS_WITHOUT_MALLOC 32
/* A thread that is refused a ring asks again after this many events, twice as many each time. */
#define FIRST_RETRY_EVENTS 16
#define LONGEST_RETRY_EVENTS 16384
/* Losing the processor for less than this is not worth a system call to find out. */
#define LEAST_STALL_NS 20000

_Static_assert(LUGE_TASK_NAME_BYTES == LUGE_THREAD_NAME_BYTES, "the kernel writes into the record");

static uint32_t process_id;
static unsigned fork_count;
static pthread_key_t exit_key;
static bool has_key;
static bool has_exit_key; /* that can be set */

static LUGE_PER_THREAD struct {
	struct luge_thread *thread;
	unsigned fork_count; /* `thread` is the parent's unless this is current */
	/* Between the stream's `tracked` and this position, there is only the agent's own pause. */
	uint64_t eventless_end;
	struct luge_slot *inherited;
	size_t inherited_count;
} recorder;

void luge_recorder_init(uint32_t pid, void (*at_thread_exit)(void *))
{
	process_id = pid;
	has_key = !pthread_key_create(&exit_key, at_thread_exit);
	has_exit_key = has_key && exit_key < KEYS_WITHOUT_MALLOC;
}

void luge_recorder_withdraw(void)
{
	bool had_key = has_key;

	has_key = has_exit_key = false;
	if (had_key)
		pthread_key_delete(exit_key);
}

void luge_recorder_watch_exit(void)
{
	if (has_exit_key)
		pthread_setspecific(exit_key, &exit_key);
}

bool luge_recorder_is_attached(void)
{
	return LUGE_OWN(recorder).thread && LUGE_OWN(recorder).fork_count == fork_count;
}

static bool has_ring(void)
{
	return luge_recorder_is_attached() &&
	       luge_stream_has_ring(&LUGE_OWN(recorder).thread->stream);
}

static bool is_recording(void)
{
	return has_ring() && luge_current_phase() == LUGE_PHASE_OPEN;
}

static void point_cursor_at(const struct luge_queue *queue)
{
	luge_cursor.slots = (char *)queue->slots;
	luge_cursor.ring_mask = queue->ring_bytes - 1;
}

/* The history of a running thread is worth more than that of one that has ended. */
static void grow(struct luge_stream *stream, size_t bytes)
{
	struct luge_failure refusal;
	struct luge_mapped extent;

	while (!luge_extent_take(bytes, &extent, &refusal)) {
		if (refusal.cause && luge_pool_reclaim(process_id))
			continue;
		if (luge_ring_postpone_growth(stream) && refusal.cause &&
		    luge_config.mode->keeps_only_rings)
			luge_trace_note_shortage(LUGE_PRIORITY_GROWTH, refusal);
		return;
	}
	luge_lock_acquire(&stream->drain_lock);
	luge_ring_grow(stream, &extent);
	luge_lock_release(&stream->drain_lock);
	point_cursor_at(&stream->queue);
}

/* Stamps more slots. The owner drains a full ring: overload slows, and drops nothing. */
static bool extend(struct luge_stream *stream)
{
	const struct luge_mode_ops *mode = luge_config.mode;
	struct luge_queue *queue = &stream->queue;
	uint64_t position = queue->limit;
	bool has_preface =
		mode->preface && position > queue->first && position % queue->buffer_bytes == 0;
	size_t preface_count = 0;
	int error = 0;

	luge_queue_publish(queue, position);
	if (luge_config.helper_drains && luge_queue_has_full_buffer(queue))
		luge_helper_notify();
	if (!has_preface && luge_queue_extend(queue))
		return true;
	luge_lock_acquire(&stream->drain_lock);
	if (has_preface)
		error = mode->preface(stream, &preface_count);
	while (!error && !luge_queue_extend(queue))
		error = mode->consume(stream);
	for (size_t i = 0; i < preface_count && !error; i++, position += LUGE_SLOT_BYTES)
		luge_slot_commit(luge_queue_slot(queue, position), position,
				 luge_scratch()->checkpoint[i]);
	luge_lock_release(&stream->drain_lock);
	return !error;
}

/* The next empty slot's position, with the ring extended if need be; 0 if recording has stopped. */
static uint64_t make_room(void)
{
	struct luge_stream *stream = &LUGE_OWN(recorder).thread->stream;
	uint64_t position = luge_queue_next(&stream->queue);

	if (position < stream->queue.limit)
		return position;
	/* A vfork child has descriptors and limits of its own. */
	if (luge_ring_wanted_bytes(stream) && luge_task_pid() == process_id)
		grow(stream, luge_ring_wanted_bytes(stream));
	return extend(stream) ? luge_queue_next(&stream->queue) : 0;
}

static void put(struct luge_slot slot)
{
	uint64_t position = make_room();

	if (position &&
	    luge_slot_commit(luge_queue_slot(&LUGE_OWN(recorder).thread->stream.queue, position),
			     position, slot))
		*luge_agent_saved_position() = position + LUGE_SLOT_BYTES;
}

static void put_moment(unsigned kind, uint64_t ticks)
{
	put(luge_slot_make(luge_slot_word(kind, 0), 0, luge_stamp_in_section(ticks)));
}

static void put_stack(enum luge_stack_kind kind, struct luge_stack_bounds bounds)
{
	if (bounds.bytes)
		put(luge_slot_make_stack(kind, bounds.low, bounds.bytes));
}

static void put_inherited(void)
{
	uint64_t now = luge_clock_ticks();

	for (size_t i = 0; i < LUGE_OWN(recorder).inherited_count; i++) {
		struct luge_slot slot = LUGE_OWN(recorder).inherited[i];

		if (luge_slot_kind(&slot) < LUGE_SLOT_FIRST_UNTIMED)
			slot = luge_slot_make((uint32_t)slot.tag, luge_slot_sp(&slot),
					      luge_stamp_in_section(now));
		put(slot);
	}
	luge_memory_unmap(LUGE_OWN(recorder).inherited,
			  LUGE_OWN(recorder).inherited_count *
				  sizeof(*LUGE_OWN(recorder).inherited));
	LUGE_OWN(recorder).inherited = NULL;
}

/* If the file grows with every event, no room for one ring means no room for any thread. */
static void go_without_ring(struct luge_failure refusal)
{
	if (refusal.cause != LUGE_STOP_MEMORY && !luge_config.mode->has_bounded_file)
		luge_trace_stop(refusal.cause, refusal.error);
	if (luge_current_phase() != LUGE_PHASE_OPEN)
		return;
	if (!luge_cursor.retry_events)
		luge_trace_note_shortage(LUGE_PRIORITY_THREAD, refusal);
	luge_cursor.retry_events = (uint16_t)LUGE_MIN(
		LUGE_MAX(2 * luge_cursor.retry_events, FIRST_RETRY_EVENTS), LONGEST_RETRY_EVENTS);
	luge_cursor.events_until_retry = luge_cursor.retry_events;
}

void luge_recorder_attach(void)
{
	struct luge_stack_bounds stack;
	struct luge_failure refusal;
	struct luge_thread *thread;

	if (luge_recorder_is_attached() || luge_current_phase() != LUGE_PHASE_OPEN)
		return;
	thread = luge_pool_acquire(process_id, LUGE_OWN(recorder).thread, &refusal);
	if (!thread) {
		go_without_ring(refusal);
		return;
	}
	LUGE_OWN(recorder).thread = thread;
	LUGE_OWN(recorder).fork_count = fork_count;
	LUGE_OWN(recorder).eventless_end = 0;
	luge_cursor.events_until_retry = 0;
	luge_recorder_watch_exit();
	if (!has_ring())
		return;
	point_cursor_at(&LUGE_OWN(recorder).thread->stream.queue);
	stack = LUGE_OWN(luge_thread_stack) = luge_task_stack();
	luge_stamps_begin_thread(stack);
	if (LUGE_OWN(recorder).inherited)
		put_inherited();
	put_stack(LUGE_STACK_THREAD, stack);
	put_stack(LUGE_STACK_SIGNAL, luge_task_signal_stack());
	LUGE_EACH_FEATURE (feature, on_thread)
		feature->on_thread();
}

void luge_recorder_make_room_for(uint32_t function)
{
	luge_recorder_attach();
	if (luge_recorder_is_attached() && luge_current_phase() == LUGE_PHASE_OPEN)
		luge_config.mode->make_room(&LUGE_OWN(recorder).thread->stream, function);
}

/* What a reader needs of a thread that is killed before its next drain. */
static void update_state(struct luge_ring_state *state)
{
	uint64_t spare = !atomic_load_explicit(&state->current_anchor, memory_order_relaxed);

	luge_clock_jumps_check();
	luge_task_own_name(state->thread.name);
	/* A reader that sees the spare change must also see that it is no longer current. */
	atomic_thread_fence(memory_order_release);
	state->anchors[spare] = luge_clock_anchor();
	atomic_store_explicit(&state->current_anchor, spare, memory_order_release);
}

/* No stream begins before its ring does. */
static uint64_t pause_ticks(void)
{
	uint64_t ticks = luge_agent_pause_start()->ticks;

	return ticks ? ticks : luge_clock_ticks();
}

/* If it has, the features learn that its time off the processor was not the program's. */
static bool has_blocked_in_pause(uint64_t off_ns)
{
	struct luge_switches *latest = &luge_agent_pause_start()->switches, switches = *latest;

	luge_switches_read(latest);
	switches = luge_switches_since(*latest, switches);
	if (!switches.voluntary)
		return false;
	LUGE_EACH_FEATURE (feature, on_blocked_pause)
		feature->on_blocked_pause(off_ns, switches);
	return true;
}

/*
 * Begins the next pause, and returns for how much of this one the thread was preempted. That time
 * stays in the program's calls, since the thread might as well have lost it there. A pause in which
 * the agent blocked is kept whole: the program would not have waited, and nothing cheap tells that
 * wait from a preemption beside it.
 */
static uint64_t restart_pause(uint64_t begin_ticks)
{
	struct luge_pause_start *start = luge_agent_pause_start();
	uint64_t least_ticks = luge_clock_ticks_in(LEAST_STALL_NS), before_ns = start->processor_ns;
	uint64_t own_ticks, off_before_ns = start->off_ns;

	start->ticks = luge_clock_ticks();
	if (!before_ns || luge_ticks_since(start->ticks, begin_ticks) < (int64_t)least_ticks)
		return 0;
	start->processor_ns = luge_clock_thread_ns();
	start->off_ns = luge_clock_monotonic_ns() - start->processor_ns;
	start->ticks = luge_clock_ticks();
	own_ticks =
		luge_clock_ticks_in(start->processor_ns - LUGE_MIN(start->processor_ns, before_ns));
	if (!start->processor_ns || start->ticks - begin_ticks < own_ticks + least_ticks ||
	    has_blocked_in_pause(start->off_ns - off_before_ns))
		return 0;
	return start->ticks - begin_ticks - own_ticks;
}

/* Returns false if the recording has stopped. */
static bool put_pause(void)
{
	struct luge_pause_start *start = luge_agent_pause_start();
	uint64_t begin_ticks = pause_ticks(), stalled_ticks;

	put_moment(LUGE_SLOT_PAUSE_BEGIN, begin_ticks);
	if (!make_room())
		return false;
	LUGE_EACH_FEATURE (feature, on_pause)
		feature->on_pause(begin_ticks);
	stalled_ticks = restart_pause(begin_ticks);
	put_moment(LUGE_SLOT_PAUSE_END, start->ticks - stalled_ticks);
	start->gap_ticks += stalled_ticks;
	return true;
}

static bool has_room(void)
{
	const struct luge_queue *queue = &LUGE_OWN(recorder).thread->stream.queue;

	return luge_queue_next(queue) < queue->limit;
}

/* Records what the thread did in the gap before it entered the agent, and in its pauses since. */
static void put_wait(void)
{
	struct luge_pause_start *start = luge_agent_pause_start();
	uint64_t gap_ticks = start->gap_ticks;
	struct luge_wait wait;

	start->gap_ticks = 0;
	if (!gap_ticks)
		return;
	/* The reading finds all waits until now, so it must cover the time of a starved sampler. */
	gap_ticks += luge_stamps_catch_up();
	if (luge_gap_explain(gap_ticks, 0, &wait) && (has_room() || put_pause()))
		put(luge_slot_make_wait(wait, luge_stamp_in_section(pause_ticks())));
}

void luge_recorder_end_pause(void)
{
	if (!is_recording())
		return;
	luge_pool_trim(process_id);
	update_state(LUGE_OWN(recorder).thread->stream.queue.state);
	if (put_pause())
		put_wait();
}

uint32_t luge_recorder_serial(void)
{
	return luge_recorder_is_attached() ? LUGE_OWN(recorder).thread->serial : 0;
}

void luge_recorder_put(struct luge_slot slot)
{
	if (is_recording())
		put(slot);
}

void luge_recorder_annotate(struct luge_slot head, const void *text)
{
	size_t length = luge_slot_function(&head);

	if (!is_recording())
		return;
	put(luge_slot_make((uint32_t)head.tag, luge_slot_sp(&head),
			   luge_stamp_in_section(pause_ticks())));
	for (size_t done = 0; done < length; done += sizeof(uint64_t))
		put(luge_slot_make_text(0, luge_text_piece(text, length, done)));
}

void luge_recorder_end_thread(void)
{
	if (is_recording()) {
		put_wait();
		put_moment(LUGE_SLOT_THREAD_END, luge_clock_ticks());
		update_state(LUGE_OWN(recorder).thread->stream.queue.state);
		luge_pool_trim(process_id);
	}
	if (has_ring()) {
		LUGE_EACH_FEATURE (feature, on_thread_end)
			feature->on_thread_end();
	}
	if (luge_recorder_is_attached())
		luge_pool_mark_exiting(LUGE_OWN(recorder).thread);
}

void luge_recorder_flush(void)
{
	struct luge_stream *stream;

	if (!is_recording())
		return;
	stream = &LUGE_OWN(recorder).thread->stream;
	update_state(stream->queue.state);
	luge_queue_publish(&stream->queue, luge_queue_next(&stream->queue));
	luge_lock_acquire(&stream->drain_lock);
	luge_config.mode->flush(stream);
	luge_lock_release(&stream->drain_lock);
}

void luge_recorder_finish(void)
{
	if (is_recording())
		put_wait();
	/* In trace mode this moves the ring's slots into a chunk, which has a checksum. */
	luge_recorder_flush();
	if (luge_recorder_is_attached() && luge_config.mode->finish)
		luge_config.mode->finish(&LUGE_OWN(recorder).thread->stream);
}

void luge_recorder_mark_flushed(void)
{
	LUGE_OWN(recorder).eventless_end = *luge_agent_saved_position();
}

/*
 * Tracks the slots that were not yet drained at the fork. They are in pages shared with the
 * parent, which runs on, so a copy counts only if the parent had not freed or moved them by its
 * end.
 */
static bool catch_up(struct luge_stream *stream)
{
	const struct luge_queue *queue = &stream->queue;
	const struct luge_mapped *extent = &stream->growth.extent;
	uint64_t extent_word = extent->pages ? luge_extent_word(extent->record) : 0;
	struct luge_slot *copy = luge_scratch()->checkpoint;
	uint64_t end = *luge_agent_saved_position();

	for (uint64_t position = LUGE_MAX(stream->tracked, LUGE_OWN(recorder).eventless_end);
	     position < end;) {
		uint64_t first = position;
		size_t count = 0;

		for (; position < end && count < LUGE_CHECKPOINT_MAX_SLOTS;
		     position += LUGE_SLOT_BYTES)
			copy[count++] = *luge_queue_slot(queue, position);
		atomic_thread_fence(memory_order_acquire);
		if (atomic_load_explicit(&queue->state->head, memory_order_relaxed) > first ||
		    atomic_load_explicit(&queue->state->extent, memory_order_relaxed) !=
			    extent_word ||
		    luge_calls_feed(&stream->calls, copy, count) < 0)
			return false;
	}
	return true;
}

static void set_frames_aside(struct luge_stream *stream)
{
	/* If the helper held the lock at the fork and had work, the frames are half updated. */
	bool locked = luge_lock_try(&stream->drain_lock);

	if (!locked && stream->tracked != stream->queue.published)
		return;
	/* The calls so far belong in the parent's profile. */
	stream->calls.observer = NULL;
	if (catch_up(stream)) {
		LUGE_OWN(recorder).inherited_count = luge_calls_checkpoint_count(&stream->calls);
		LUGE_OWN(recorder).inherited = luge_memory_map(
			LUGE_OWN(recorder).inherited_count * sizeof(*LUGE_OWN(recorder).inherited));
	}
	if (LUGE_OWN(recorder).inherited)
		luge_calls_checkpoint(&stream->calls, LUGE_OWN(recorder).inherited);
	if (locked)
		luge_lock_release(&stream->drain_lock);
}

void luge_recorder_after_fork_child(uint32_t pid, bool keep_frames)
{
	if (keep_frames && has_ring())
		set_frames_aside(&LUGE_OWN(recorder).thread->stream);
	luge_pool_after_fork_child(pid, LUGE_OWN(recorder).thread);
	luge_stamps_after_fork_child();
	*luge_agent_saved_position() = 0;
	*luge_agent_pause_start() = (struct luge_pause_start){0};
	luge_cursor.events_until_retry = luge_cursor.retry_events = 0;
	process_id = pid;
	fork_count++;
}
