#include "threads/helper.h"

#include <pthread.h>
#include <signal.h>

#include "log.h"
#include "queue/cursor.h"
#include "threads/guest.h"
#include "threads/pool.h"

enum life {
	NOT_STARTED,
	STARTING,
	RUNNING,
	ENDED,
};

enum mood {
	BUSY,
	ASLEEP,
	NOTIFIED,
};

static _Atomic unsigned life;
static _Atomic uint32_t mood;
static pthread_t helper;
/*
 * A sandbox needs SIGSYS admitted for the drain's system calls, and a program that waits for all
 * signals needs it blocked. So the helper drains as the thread that asked it to would have.
 */
static atomic_bool notifier_admits_sandbox;

/* One buffer from each thread in turn, so that a fast one starves no other. */
static bool drain_round(struct luge_scratch *scratch)
{
	bool drained = false;

	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		struct luge_stream *stream = &thread->stream;

		if (!luge_queue_backlog_bytes(&stream->queue) ||
		    !luge_lock_try(&stream->drain_lock))
			continue;
		if (thread->in_trace && luge_queue_has_full_buffer(&stream->queue) &&
		    !luge_stream_drain(stream, scratch))
			drained = true;
		luge_lock_release(&stream->drain_lock);
	}
	return drained;
}

static void drain_backlog(struct luge_scratch *scratch, void *context)
{
	(void)context;
	while (life != ENDED && luge_gate_state() == LUGE_GATE_OPEN && drain_round(scratch))
		;
}

static void *run(void *argument)
{
	struct luge_guest guest;

	/* It never leaves: signals are for the program's threads. */
	luge_guest_enter(&guest);
	pthread_setname_np(pthread_self(), "luge");
	for (;;) {
		uint32_t expected = BUSY;
		/* Sequentially consistent: a notice that this erases is for work that it sees. */
		bool notified = atomic_exchange(&mood, BUSY) == NOTIFIED;

		if (life == ENDED)
			return argument;
		if (notified) {
			luge_signals_leave_to_program(notifier_admits_sandbox);
			luge_guest_run(drain_backlog, NULL);
			luge_signals_leave_to_program(false);
		}
		if (atomic_compare_exchange_strong(&mood, &expected, ASLEEP))
			luge_word_wait(&mood, ASLEEP);
	}
}

void luge_helper_start(void)
{
	unsigned expected = NOT_STARTED;
	luge_signal_set mask;
	int error;

	if (!atomic_compare_exchange_strong(&life, &expected, STARTING))
		return;
	/* An earlier notice came without the notifier's mask. */
	mood = BUSY;
	/* It inherits the caller's blocked signals. */
	mask = luge_signals_leave_to_program(false);
	error = pthread_create(&helper, NULL, run, NULL);
	luge_signals_restore(mask);
	if (error)
		luge_log(LUGE_LOG_WARN, "cannot start the helper thread (%s); threads drain inline",
			 luge_error_text(-error));
	expected = STARTING;
	if (!atomic_compare_exchange_strong(&life, &expected, error ? ENDED : RUNNING) && !error)
		pthread_join(helper, NULL);
}

void luge_helper_notify(void)
{
	if (life == STARTING || life == RUNNING)
		notifier_admits_sandbox = luge_signals_admit_sandbox();
	if (atomic_exchange(&mood, NOTIFIED) == ASLEEP)
		luge_word_wake(&mood);
}

void luge_helper_stop(void)
{
	unsigned was = atomic_exchange(&life, ENDED);

	luge_helper_notify();
	if (was == RUNNING)
		pthread_join(helper, NULL);
}

void luge_helper_forget(void)
{
	life = NOT_STARTED;
	mood = BUSY;
}
