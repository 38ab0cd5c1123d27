#include "record/pool.h"

#include <errno.h>

#include "os/address_space.h"
#include "os/task.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "record/mode.h"
#include "record/registry_lock.h"
#include "record/ring.h"
#include "record/thread_state.h"
#include "trace/extents.h"

/* Threads that end without a destructor are found by asking about a few others at each start. */
#define PROBES_PER_START 2
/* The owner of a ring that is being drained for a thread that is gone. No thread has this id. */
#define RETIRING UINT32_MAX
/*
 * The threads that have ended keep extents as large as this many full rings. It is more than any
 * mode spares for their calls, so that the next thread finds a ring that has already grown.
 */
#define IDLE_RINGS 9
/* A search for an extent to take passes over this many threads that are slow to exit. */
#define LINGERING_MAX 8

static struct luge_thread *_Atomic threads;
static struct luge_thread *_Atomic next_to_probe;
/* How many records are free or exiting. While it is zero, a new thread need not search. */
static atomic_uint candidates;
static _Atomic uint32_t last_serial;
static _Atomic uint64_t last_exit_number;
static _Atomic uint64_t idle_bytes; /* the sum over all records */

struct luge_thread *luge_pool_first(void)
{
	/* Pairs with the release in add_record(). */
	return atomic_load_explicit(&threads, memory_order_acquire);
}

/* In memory: the record, the mode's state, and the owner's variables. */
static size_t record_bytes(void)
{
	return sizeof(struct luge_thread) + luge_config.mode->state_bytes +
	       luge_thread_variables_bytes();
}

static void *variables_of(struct luge_thread *thread)
{
	return (char *)(thread + 1) + luge_config.mode->state_bytes;
}

static struct luge_thread *add_record(uint32_t tid)
{
	struct luge_thread *thread = luge_address_space_map(record_bytes(), LUGE_PRIORITY_THREAD);

	if (!thread)
		return NULL;
	atomic_init(&thread->tid, tid);
	thread->stream.mode_state = thread + 1;
	luge_stream_init(&thread->stream);
	thread->next = atomic_load_explicit(&threads, memory_order_relaxed);
	while (!atomic_compare_exchange_weak_explicit(&threads, &thread->next, thread,
						      memory_order_release, memory_order_relaxed))
		;
	return thread;
}

/* Takes the record if it is free or its owner is gone. The caller may have a dead owner's id. */
static bool take_over(struct luge_thread *thread, uint32_t pid, uint32_t tid)
{
	uint32_t owner = atomic_load(&thread->tid);

	if (owner == RETIRING || (owner && owner != tid && !luge_task_is_gone(pid, owner)))
		return false;
	if (!atomic_compare_exchange_strong(&thread->tid, &owner, tid))
		return false;
	if (atomic_exchange(&thread->exit_number, 0) || !owner)
		atomic_fetch_sub(&candidates, 1);
	atomic_fetch_sub(&idle_bytes, atomic_exchange(&thread->idle_bytes, 0));
	return true;
}

static void set_free(struct luge_thread *thread)
{
	atomic_fetch_add(&candidates, 1);
	atomic_store(&thread->tid, 0);
}

/* The first thread to have begun its exit after `*exit_number`, which then becomes its own. */
static struct luge_thread *next_exiting(uint64_t *exit_number, bool needs_extent)
{
	struct luge_thread *next = NULL;
	uint64_t least = UINT64_MAX;

	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		uint64_t number = thread->exit_number;

		if (number > *exit_number && number < least &&
		    (!needs_extent || thread->idle_bytes)) {
			next = thread;
			least = number;
		}
	}
	*exit_number = least;
	return next;
}

/* With `needs_ring`, the record has its place in the trace, and none is spared for its slots. */
static struct luge_thread *find_record(uint32_t pid, uint32_t tid, bool needs_ring)
{
	unsigned spares = needs_ring ? 0 : luge_config.mode->spare_rings;
	struct luge_thread *thread = atomic_load(&candidates) ? luge_pool_first() : NULL;
	uint64_t exit_number = 0;

	for (; thread; thread = thread->next) {
		if (!atomic_load(&thread->tid) && (!needs_ring || thread->in_trace) &&
		    take_over(thread, pid, tid))
			return thread;
	}
	while (atomic_load(&candidates) > spares && (thread = next_exiting(&exit_number, false))) {
		if (take_over(thread, pid, tid))
			return thread;
	}
	for (int i = 0; i < PROBES_PER_START; i++) {
		thread = atomic_load(&next_to_probe);
		thread = thread ? thread : luge_pool_first();
		if (!thread)
			break;
		atomic_store(&next_to_probe, thread->next);
		if (!thread->exit_number && (!needs_ring || thread->in_trace) &&
		    take_over(thread, pid, tid))
			return thread;
	}
	return NULL;
}

/* The caller has taken over from the dead producer, and holds the drain lock. */
static struct luge_stream *remains_of(struct luge_thread *thread)
{
	struct luge_queue *queue = &thread->stream.queue;

	luge_queue_publish(queue, luge_queue_next(queue));
	return &thread->stream;
}

/* Returns as a mode's `open` does. On failure the record is free again. */
static int hand_over(struct luge_thread *thread, uint32_t tid, struct luge_failure *refusal)
{
	const struct luge_mode_ops *mode = luge_config.mode;
	int error;

	luge_lock_acquire(&thread->stream.drain_lock);
	error = thread->in_trace ? mode->retire(remains_of(thread))
				 : mode->open(&thread->stream, refusal);
	if (!error) {
		thread->in_trace = true;
		thread->serial = atomic_fetch_add(&last_serial, 1) + 1;
		error = mode->begin(&thread->stream,
				    &(struct luge_thread_record){thread->serial, tid, ""});
	}
	luge_lock_release(&thread->stream.drain_lock);
	if (error)
		set_free(thread);
	return error;
}

struct luge_thread *luge_pool_acquire(uint32_t pid, struct luge_thread *kept,
				      struct luge_failure *refusal)
{
	uint32_t tid = luge_task_id(pid);
	/* Only the process itself can be sure which of its threads are gone. */
	bool may_reuse = luge_task_pid() == pid;
	struct luge_thread *thread;
	int error;

	kept = kept && kept->tid == tid ? kept : NULL;
	thread = kept || !may_reuse ? kept : find_record(pid, tid, false);
	*refusal = (struct luge_failure){LUGE_STOP_MEMORY, 0};
	thread = thread ? thread : add_record(tid);
	error = thread ? hand_over(thread, tid, refusal) : -ENOSPC;
	if (error == -ENOSPC && may_reuse) {
		thread = find_record(pid, tid, true);
		error = thread ? hand_over(thread, tid, refusal) : error;
	}
	thread = error ? NULL : thread;
	if (!thread || thread != kept)
		luge_thread_variables_place(thread ? variables_of(thread) : NULL);
	return thread;
}

void luge_pool_mark_exiting(struct luge_thread *thread)
{
	size_t bytes = (size_t)thread->stream.growth.extent.record.content_bytes;

	atomic_fetch_add(&idle_bytes, bytes - atomic_exchange(&thread->idle_bytes, bytes));
	if (!atomic_exchange(&thread->exit_number, atomic_fetch_add(&last_exit_number, 1) + 1))
		atomic_fetch_add(&candidates, 1);
}

/* Takes the extent of the first to have exited, if those that exited later have `kept_bytes`. */
static bool reclaim(uint32_t pid, uint64_t kept_bytes)
{
	uint64_t exit_number = 0;

	if (atomic_load(&idle_bytes) <= kept_bytes || luge_task_pid() != pid)
		return false;
	for (unsigned i = 0; i < LINGERING_MAX; i++) {
		struct luge_thread *thread = next_exiting(&exit_number, true);

		kept_bytes += thread ? thread->idle_bytes : 0;
		if (!thread || atomic_load(&idle_bytes) < kept_bytes)
			break;
		if (!take_over(thread, pid, RETIRING))
			continue;
		luge_lock_acquire(&thread->stream.drain_lock);
		if (thread->stream.growth.extent.pages &&
		    !luge_config.mode->retire(remains_of(thread)))
			luge_ring_shrink(&thread->stream);
		luge_lock_release(&thread->stream.drain_lock);
		set_free(thread);
		return true;
	}
	return false;
}

void luge_pool_trim(uint32_t pid)
{
	while (reclaim(pid, IDLE_RINGS * (uint64_t)luge_config.ring_bytes))
		;
}

bool luge_pool_reclaim(uint32_t pid)
{
	return reclaim(pid, 0);
}

void luge_pool_finish(uint32_t pid)
{
	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		bool gone = take_over(thread, pid, RETIRING);

		luge_lock_acquire(&thread->stream.drain_lock);
		if (thread->in_trace && gone) {
			luge_config.mode->flush(remains_of(thread));
		} else if (thread->in_trace && luge_stream_has_ring(&thread->stream)) {
			struct luge_thread_record *owner = &thread->stream.queue.state->thread;

			luge_task_name(owner->tid, owner->name);
		}
		luge_lock_release(&thread->stream.drain_lock);
		if (gone)
			set_free(thread);
	}
}

/* The thread may be asleep with slots from before those changes, so its slots come first. */
static int pass_changes(struct luge_stream *stream, uint64_t count)
{
	int error;

	if (stream->changes.number > count)
		return 0;
	luge_queue_publish_visible(&stream->queue);
	error = luge_config.mode->flush(stream);
	if (error)
		return error;
	luge_stream_pass_changes(stream, count + 1);
	return luge_config.mode->flush(stream);
}

void luge_pool_forget_old_changes(void)
{
	uint64_t count;
	int error = 0;

	if (!luge_changes_outdated() || luge_current_phase() != LUGE_PHASE_OPEN ||
	    !luge_registry_try_lock())
		return;
	count = luge_changes_outdated();
	for (struct luge_thread *thread = luge_pool_first(); thread && count && !error;
	     thread = thread->next) {
		luge_lock_acquire(&thread->stream.drain_lock);
		if (thread->in_trace && luge_stream_has_ring(&thread->stream))
			error = pass_changes(&thread->stream, count);
		luge_lock_release(&thread->stream.drain_lock);
	}
	if (count && !error)
		luge_changes_forget(count);
	luge_registry_unlock();
}

void luge_pool_catch_up(void)
{
	for (struct luge_thread *thread = luge_pool_first();
	     thread && luge_current_phase() == LUGE_PHASE_OPEN; thread = thread->next) {
		luge_lock_acquire(&thread->stream.drain_lock);
		if (thread->in_trace && luge_stream_has_ring(&thread->stream)) {
			luge_queue_publish_visible(&thread->stream.queue);
			luge_config.mode->flush(&thread->stream);
		}
		luge_lock_release(&thread->stream.drain_lock);
	}
}

static bool drain_buffer(struct luge_thread *thread)
{
	struct luge_stream *stream = &thread->stream;
	bool drained;

	if (!luge_queue_backlog_bytes(&stream->queue) || !luge_lock_try(&stream->drain_lock))
		return false;
	drained = thread->in_trace && luge_queue_has_full_buffer(&stream->queue) &&
		  !luge_config.mode->consume(stream);
	luge_lock_release(&stream->drain_lock);
	return drained;
}

/* The search goes on after the latest ring, so that a fast thread starves no other. */
bool luge_pool_drain_next(void)
{
	static struct luge_thread *latest;
	struct luge_thread *first = luge_pool_first(), *thread;

	latest = latest ? latest : first;
	for (thread = latest; thread;) {
		thread = thread->next ? thread->next : first;
		if (drain_buffer(thread)) {
			latest = thread;
			return true;
		}
		if (thread == latest)
			break;
	}
	return false;
}

void luge_pool_after_fork_child(uint32_t pid, struct luge_thread *kept)
{
	/* After a fork that ran no handler, a new thread can come here before the one that forked.
	 */
	bool has_forked = luge_task_is_first();
	unsigned count = 0;

	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		struct luge_stream *stream = &thread->stream;

		if (thread->in_trace)
			luge_config.mode->after_fork_child(stream);
		if (luge_lock_try(&stream->drain_lock))
			luge_lock_release(&stream->drain_lock);
		else
			luge_stream_init(stream);
		thread->in_trace = false;
		thread->exit_number = 0;
		thread->idle_bytes = 0;
		thread->tid = thread == kept || !has_forked ? pid : 0;
		count += !thread->tid;
	}
	candidates = count;
	idle_bytes = 0;
	luge_extents_after_fork_child();
}
