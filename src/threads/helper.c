#include "threads/helper.h"

#include <pthread.h>

#include "clock/clock.h"
#include "config.h"
#include "log.h"
#include "platform/task.h"
#include "queue/cursor.h"
#include "threads/pool.h"
#include "trace/trace.h"

enum life {
	NOT_STARTED,
	STARTING,
	RUNNING,
	OUTLIVING, /* running, after the main thread has left */
	ENDED,
};

enum {
	LONELINESS_CHECK_NS = 20000000,
	BUSY_NS = 600000,
	DOZE_NS = 80000,
	/* Itself, and what is left of the main thread. */
	THREADS_WHEN_ALONE = 2,
};

static _Atomic unsigned life;
static pthread_t helper;
static luge_helper_duties *other_duties;
static struct luge_control *(*get_control)(void);
static struct luge_control *control;
/* Whoever has work for the helper sets it out, then adds to this and wakes it. */
static _Atomic uint32_t private_doorbell;
static _Atomic uint32_t *_Atomic doorbell = &private_doorbell;
/*
 * A sandbox needs SIGSYS admitted for the drain's system calls, and a program that waits for all
 * signals needs it blocked. So the helper works as the thread that last asked it to would have.
 */
static atomic_bool notifier_admits_sandbox;
static atomic_bool is_dozing;
static uint64_t last_drain_ns;

struct shift {
	long timeout_ns;
	bool has_drained;
};

static void work(struct luge_scratch *scratch, void *context)
{
	struct shift *shift = context;

	for (bool has_more = true; has_more; shift->has_drained |= has_more) {
		shift->timeout_ns = other_duties(scratch);
		has_more = life != ENDED && luge_config.helper_drains &&
			   luge_gate_state() == LUGE_GATE_OPEN && luge_pool_drain_round(scratch);
	}
}

/* A wake-up costs the waker microseconds, so while buffers come fast the helper wakes itself. */
static void rest(uint32_t rings, struct shift shift)
{
	uint64_t now_ns = luge_clock_monotonic_ns();
	bool is_busy = now_ns - last_drain_ns < BUSY_NS;

	last_drain_ns = shift.has_drained ? now_ns : last_drain_ns;
	/* Whoever misses this store has changed the doorbell, so the wait ends at once. */
	is_dozing = is_busy;
	luge_shared_word_wait(doorbell, rings, is_busy ? DOZE_NS : shift.timeout_ns);
}

static void end_service(void)
{
	life = ENDED;
	if (control)
		control->is_served = false;
}

static void *run(void *argument)
{
	struct luge_guest guest;

	luge_guest_enter(&guest);
	pthread_setname_np(pthread_self(), "luge");
	if (get_control)
		control = get_control();
	if (control) {
		doorbell = &control->doorbell;
		control->is_served = true;
	}
	for (;;) {
		/* Read before the work: a ring that comes after it cuts the sleep short. */
		uint32_t rings = atomic_load(doorbell);
		bool outlives = life == OUTLIVING;
		struct shift shift = {0};

		if (life == ENDED || (outlives && luge_task_count() <= THREADS_WHEN_ALONE))
			break;
		luge_signals_leave_to_program(notifier_admits_sandbox);
		luge_guest_run(work, &shift);
		luge_signals_leave_to_program(false);
		shift.timeout_ns = outlives ? LONELINESS_CHECK_NS : shift.timeout_ns;
		rest(rings, shift);
	}
	end_service();
	/* As the last thread it runs the program's exit handlers, whose calls are the program's. */
	luge_guest_leave(&guest);
	return argument;
}

void luge_helper_start(luge_helper_duties *duties, struct luge_control *(*open_control)(void))
{
	unsigned expected = NOT_STARTED;
	luge_signal_set mask;
	int error;

	if (!atomic_compare_exchange_strong(&life, &expected, STARTING))
		return;
	other_duties = duties;
	get_control = open_control;
	/* It inherits the caller's blocked signals. */
	mask = luge_signals_leave_to_program(false);
	error = pthread_create(&helper, NULL, run, NULL);
	luge_signals_restore(mask);
	if (error) {
		luge_log(
			LUGE_LOG_WARN,
			"cannot start the helper thread (%s); threads drain inline, and there is no control",
			luge_error_text(-error));
		control = luge_trace_control();
		end_service();
		return;
	}
	expected = STARTING;
	if (!atomic_compare_exchange_strong(&life, &expected, RUNNING) && expected == ENDED)
		pthread_join(helper, NULL);
}

bool luge_helper_is_expected(bool in_child)
{
	return life == NOT_STARTED ? !in_child : life != ENDED;
}

static void ring(void)
{
	atomic_fetch_add(doorbell, 1);
	if (!is_dozing)
		luge_shared_word_wake(doorbell);
}

bool luge_helper_notify(void)
{
	if (life == NOT_STARTED || life == ENDED)
		return false;
	notifier_admits_sandbox = luge_signals_admit_sandbox();
	ring();
	return true;
}

void luge_helper_leave_behind(bool outlives)
{
	unsigned was = atomic_load(&life);

	outlives = outlives && (was == STARTING || was == RUNNING);
	was = atomic_exchange(&life, outlives ? OUTLIVING : ENDED);
	if (was == NOT_STARTED || was == ENDED)
		return;
	ring();
	if (was == RUNNING && !outlives)
		pthread_join(helper, NULL);
}

void luge_helper_forget(void)
{
	life = NOT_STARTED;
	is_dozing = false;
	control = NULL;
	doorbell = &private_doorbell;
}
