#include "threads/pool.h"

#include "config.h"
#include "platform/memory.h"
#include "platform/task.h"
#include "trace/trace.h"
#include "writers/writer.h"

/* Threads that end without a destructor are found by asking about a few others at each start. */
#define PROBES_PER_START 2
/* The owner of a ring that is being drained for a thread that is gone. No thread has this id. */
#define SETTLING UINT32_MAX

static struct luge_thread *_Atomic threads;
static struct luge_thread *_Atomic next_to_probe;
/* How many records are free or exiting. While it is zero, a new thread need not search. */
static atomic_uint candidates;
static _Atomic uint32_t last_serial;

struct luge_thread *luge_pool_first(void)
{
	/* Pairs with the release in add_record(). */
	return atomic_load_explicit(&threads, memory_order_acquire);
}

static struct luge_thread *add_record(uint32_t tid)
{
	struct luge_thread *thread = luge_memory_map(sizeof(*thread));

	if (!thread)
		return NULL;
	atomic_init(&thread->tid, tid);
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

	if (owner == SETTLING || (owner && owner != tid && !luge_task_is_gone(pid, owner)))
		return false;
	if (!atomic_compare_exchange_strong(&thread->tid, &owner, tid))
		return false;
	if (atomic_exchange(&thread->exiting, false) || !owner)
		atomic_fetch_sub(&candidates, 1);
	return true;
}

/* Of the exiting threads that began after this serial number, the one that began first. */
static struct luge_thread *oldest_exiting(uint32_t after)
{
	struct luge_thread *oldest = NULL;

	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		if (thread->exiting && thread->serial > after &&
		    (!oldest || thread->serial < oldest->serial))
			oldest = thread;
	}
	return oldest;
}

static struct luge_thread *find_record(uint32_t pid, uint32_t tid)
{
	struct luge_thread *thread = atomic_load(&candidates) ? luge_pool_first() : NULL;

	for (; thread; thread = thread->next) {
		if (!atomic_load(&thread->tid) && take_over(thread, pid, tid))
			return thread;
	}
	for (uint32_t after = 0; atomic_load(&candidates) > luge_writer_chosen()->spare_rings;
	     after = thread->serial) {
		thread = oldest_exiting(after);
		if (!thread)
			break;
		if (take_over(thread, pid, tid))
			return thread;
	}
	for (int i = 0; i < PROBES_PER_START; i++) {
		thread = atomic_load(&next_to_probe);
		thread = thread ? thread : luge_pool_first();
		if (!thread)
			break;
		atomic_store(&next_to_probe, thread->next);
		if (!thread->exiting && take_over(thread, pid, tid))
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

struct luge_thread *luge_pool_acquire(uint32_t pid, struct luge_scratch *scratch)
{
	struct luge_thread_record identity = {.tid = luge_task_id(pid)};
	/* Only the process itself can be sure which of its threads are gone. */
	struct luge_thread *thread = luge_task_pid() == pid ? find_record(pid, identity.tid) : NULL;
	int error;

	if (!thread)
		thread = add_record(identity.tid);
	if (!thread) {
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
		return NULL;
	}
	thread->serial = identity.serial = atomic_fetch_add(&last_serial, 1) + 1;
	luge_lock_acquire(&thread->stream.drain_lock);
	error = thread->in_trace ? luge_writer_chosen()->retire(remains_of(thread), scratch)
				 : luge_writer_chosen()->open(&thread->stream);
	if (!error) {
		thread->in_trace = true;
		error = luge_writer_chosen()->begin(&thread->stream, &identity);
	}
	luge_lock_release(&thread->stream.drain_lock);
	return error ? NULL : thread;
}

void luge_pool_mark_exiting(struct luge_thread *thread)
{
	if (!atomic_exchange(&thread->exiting, true))
		atomic_fetch_add(&candidates, 1);
}

void luge_pool_settle(uint32_t pid, struct luge_scratch *scratch)
{
	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		bool gone = take_over(thread, pid, SETTLING);

		luge_lock_acquire(&thread->stream.drain_lock);
		if (thread->in_trace && gone) {
			luge_writer_chosen()->settle(remains_of(thread), scratch);
		} else if (thread->in_trace && luge_config.has_rings) {
			struct luge_thread_record *owner = &thread->stream.queue.state->thread;

			luge_task_name(owner->tid, owner->name);
		}
		luge_lock_release(&thread->stream.drain_lock);
		if (gone) {
			atomic_fetch_add(&candidates, 1);
			atomic_store(&thread->tid, 0);
		}
	}
}

/* One buffer from each thread in turn, so that a fast one starves no other. */
bool luge_pool_drain_round(struct luge_scratch *scratch)
{
	bool drained = false;

	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		struct luge_stream *stream = &thread->stream;

		if (!luge_queue_backlog_bytes(&stream->queue) ||
		    !luge_lock_try(&stream->drain_lock))
			continue;
		if (thread->in_trace && luge_queue_has_full_buffer(&stream->queue) &&
		    !luge_writer_chosen()->consume(stream, scratch))
			drained = true;
		luge_lock_release(&stream->drain_lock);
	}
	return drained;
}

void luge_pool_disown(void)
{
	unsigned count = 0;

	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		struct luge_stream *stream = &thread->stream;

		if (thread->in_trace)
			luge_writer_chosen()->disown(stream);
		if (luge_lock_try(&stream->drain_lock))
			luge_lock_release(&stream->drain_lock);
		else
			luge_stream_init(stream);
		thread->in_trace = false;
		thread->exiting = false;
		thread->tid = 0;
		count++;
	}
	candidates = count;
}
