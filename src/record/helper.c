#include "record/helper.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "clock/clock.h"
#include "os/libc.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/system.h"
#include "os/task.h"
#include "os/task_limits.h"
#include "queue/cursor.h"
#include "record/feature.h"
#include "record/mode.h"
#include "record/pool.h"
#include "record/section.h"
#include "record/workspace.h"
#include "sinks/file_sink.h"

enum life {
	NOT_STARTED,
	STARTING,
	RUNNING,
	OUTLIVING, /* running, after the main thread has left */
	ENDED,
};

enum {
	LAST_THREAD_POLL_NS = 20000000,
	BUSY_NS = 600000,
	DOZE_NS = 80000,
	/* Itself, and what is left of the main thread. */
	THREADS_WHEN_ALONE = 2,
	/* For its loop and a signal frame. Its work is done on the agent stack. */
	STACK_BYTES = 64 * 1024,
	/* The tasks that must be free for it to start. Forked children can come by the hundred. */
	SPARE_TASKS = 32,
	SPARE_TASKS_IN_CHILD = 512,
	GIVE_WAY_NAP_NS = 1000000,
	GIVE_WAY_NAPS = 5000,
};

static _Atomic unsigned life;
static pthread_t helper;
static _Atomic uint32_t helper_pid; /* 0 until this process tries to create it */
static _Atomic uint32_t helper_tid;
static atomic_bool was_awaited; /* so its id may be another thread's by now */
static bool is_forked;
/* Shared with forked children, so that they do not all say the same. */
static atomic_bool *has_warned;
static struct luge_problem absence; /* what the user goes without, if there is no helper */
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

/* Returns how long the helper may sleep at most, or 0 for ever. */
static long serve(void)
{
	long timeout_ns = 0;

	LUGE_EACH_FEATURE (feature, on_helper_wake) {
		long wanted_ns = feature->on_helper_wake();

		if (wanted_ns && (!timeout_ns || wanted_ns < timeout_ns))
			timeout_ns = wanted_ns;
	}
	if (luge_config.mode->write_pending)
		luge_config.mode->write_pending();
	luge_pool_forget_old_changes();
	return timeout_ns;
}

static void work(void *context)
{
	struct shift *shift = context;

	for (bool has_more = true; has_more; shift->has_drained |= has_more) {
		shift->timeout_ns = serve();
		has_more = life != ENDED && luge_config.helper_drains &&
			   luge_current_phase() == LUGE_PHASE_OPEN && luge_pool_drain_next();
	}
}

/*
 * A wake-up costs the waker microseconds. So while buffers come fast the helper wakes itself, and
 * nobody need wake it from any sleep that is about as short.
 */
static void rest(uint32_t wake_count, struct shift shift)
{
	uint64_t now_ns = luge_clock_monotonic_ns();
	bool is_short = shift.timeout_ns && shift.timeout_ns <= 2 * DOZE_NS;
	bool is_busy = now_ns - last_drain_ns < BUSY_NS;

	last_drain_ns = shift.has_drained ? now_ns : last_drain_ns;
	/* Whoever misses this store has changed the doorbell, so the wait ends at once. */
	is_dozing = is_short || is_busy;
	luge_shared_word_wait(doorbell, wake_count,
			      is_busy && !is_short ? DOZE_NS : shift.timeout_ns);
}

/* Counting threads takes a while, and the helper may wake thousands of times a second. */
static bool is_alone(void)
{
	static uint64_t counted_ns;
	uint64_t now_ns = luge_clock_monotonic_ns();

	if (now_ns - counted_ns < LAST_THREAD_POLL_NS / 2)
		return false;
	counted_ns = now_ns;
	return luge_task_count() <= THREADS_WHEN_ALONE;
}

static void end_service(void)
{
	life = ENDED;
	LUGE_EACH_FEATURE (feature, on_helper_end)
		feature->on_helper_end();
}

/*
 * The thread is the C library's alone. If TSan knew of it, it would take every fork for that of a
 * threaded process, and a garbage collector would wait for it to answer a signal.
 */
static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *))
{
	static __typeof__(pthread_create) *_Atomic create;
	/* It inherits the caller's blocked signals. */
	luge_signal_set mask = luge_signals_leave_to_program(false);
	int error;

	if (!create)
		create = (__typeof__(pthread_create) *)luge_libc_function("pthread_create");
	error = create ? create(thread, attributes, body, NULL) : ENOSYS;
	luge_signals_restore(mask);
	return error;
}

static void *succeed_helper(void *argument)
{
	pthread_join(helper, NULL);
	return argument;
}

/* The last thread to end runs the program's exit handlers, which count on a stack of full size. */
static void start_successor(void)
{
	pthread_t successor;

	if (!create_thread(&successor, NULL, succeed_helper))
		pthread_detach(successor);
}

static void *run(void *argument)
{
	struct luge_agent_section section;

	luge_agent_enter(&section);
	helper_tid = luge_task_id(helper_pid);
	luge_file_sink_delay_reopening();
	pthread_setname_np(pthread_self(), "luge");
	LUGE_EACH_FEATURE (feature, on_helper_start)
		feature->on_helper_start();
	for (;;) {
		/* Read before the work: a wake() that comes after it cuts the sleep short. */
		uint32_t wake_count = atomic_load(doorbell);
		bool outlives = life == OUTLIVING;
		struct shift shift = {0};

		if (life == ENDED || (outlives && is_alone()))
			break;
		luge_signals_leave_to_program(notifier_admits_sandbox);
		luge_run_on_agent_stack(work, &shift);
		luge_signals_leave_to_program(false);
		if (outlives && (!shift.timeout_ns || shift.timeout_ns > LAST_THREAD_POLL_NS))
			shift.timeout_ns = LAST_THREAD_POLL_NS;
		rest(wake_count, shift);
	}
	if (life == OUTLIVING)
		start_successor();
	end_service();
	/* With no successor it runs the exit handlers itself, whose calls are the program's. */
	luge_agent_leave(&section);
	return argument;
}

/* Static TLS comes out of a thread's stack, and only the C library knows how much there is. */
static void choose_small_stack(pthread_attr_t *attributes)
{
	static size_t (*least_stack)(const pthread_attr_t *);

	if (!least_stack)
		least_stack = (__typeof__(least_stack))luge_libc_function("__pthread_get_minstack");
	if (least_stack)
		pthread_attr_setstacksize(attributes, least_stack(attributes) + STACK_BYTES);
}

static int create_helper(void)
{
	pthread_attr_t attributes;
	int error;

	pthread_attr_init(&attributes);
	choose_small_stack(&attributes);
	helper_pid = luge_task_pid();
	error = create_thread(&helper, &attributes, run);
	if (error)
		helper_pid = 0;
	pthread_attr_destroy(&attributes);
	return error;
}

static bool is_first_warning(void)
{
	return !has_warned || !atomic_exchange(has_warned, true);
}

static void describe_absence(void)
{
	const char *joint = ", and there is no";

	luge_problem_set(&absence, "threads drain inline");
	LUGE_EACH_FEATURE (feature, lost_without_helper) {
		size_t length = strlen(absence.text);

		snprintf(absence.text + length, sizeof(absence.text) - length, "%s %s", joint,
			 feature->lost_without_helper);
		joint = " and no";
	}
}

/* Says why if it returns false. */
static bool try_to_start(void)
{
	const char *limit = luge_task_limit_within(is_forked ? SPARE_TASKS_IN_CHILD : SPARE_TASKS);
	int error = limit ? 0 : create_helper();

	if (limit && is_first_warning())
		luge_log(LUGE_LOG_WARN,
			 "%s is near, so %s without the helper thread; %s; raise the limit", limit,
			 is_forked ? "forked children go" : "the process goes", absence.text);
	if (error && is_first_warning())
		luge_log(LUGE_LOG_WARN, "cannot start the helper thread (%s); %s",
			 luge_error_text(-error), absence.text);
	return !limit && !error;
}

void luge_helper_start(void)
{
	unsigned expected = NOT_STARTED;

	if (!atomic_compare_exchange_strong(&life, &expected, STARTING))
		return;
	describe_absence();
	if (!has_warned)
		has_warned = luge_memory_map_inherited(sizeof(*has_warned));
	if (!try_to_start()) {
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

bool luge_helper_is_running(void)
{
	return life == RUNNING || life == OUTLIVING;
}

uint64_t luge_helper_processor_ns(void)
{
	uint32_t tid = helper_tid;

	return tid ? luge_clock_task_ns(tid) : 0;
}

void luge_helper_use_doorbell(_Atomic uint32_t *word)
{
	doorbell = word;
}

static void wake(void)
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
	wake();
	return true;
}

/* Joining would return before the kernel has freed the task, and could not give up. */
static void await_release(void)
{
	static const struct timespec nap = {.tv_nsec = GIVE_WAY_NAP_NS};

	for (int naps = 0; naps < GIVE_WAY_NAPS && helper_pid && !was_awaited; naps++) {
		if (helper_tid && luge_task_is_gone(helper_pid, helper_tid))
			break;
		LUGE_SYSCALL(nanosleep, &nap, NULL);
	}
	was_awaited = true;
}

bool luge_helper_give_way(void)
{
	if (helper_pid != luge_task_pid())
		return false;
	if (atomic_exchange(&life, ENDED) != ENDED) {
		wake();
		if (is_first_warning())
			luge_log(
				LUGE_LOG_WARN,
				"the program has reached its limit of tasks, so the helper thread gives way; %s; raise ulimit -u or the cgroup's pids.max",
				absence.text);
	}
	await_release();
	return true;
}

/*
 * A runtime that follows threads cannot run exit handlers on one that it never saw start. It shows
 * by pthread_join(), since the agent itself stands in front of pthread_create().
 */
static bool may_be_last_thread(void)
{
	return !luge_libc_is_interposed("pthread_join");
}

void luge_helper_leave_behind(bool outlives)
{
	unsigned was = atomic_load(&life);

	outlives = outlives && (was == STARTING || was == RUNNING) && may_be_last_thread();
	was = atomic_exchange(&life, outlives ? OUTLIVING : ENDED);
	if (was == NOT_STARTED || was == ENDED)
		return;
	wake();
	if (was == RUNNING && !outlives)
		pthread_join(helper, NULL);
}

void luge_helper_after_fork_child(void)
{
	life = NOT_STARTED;
	helper_pid = helper_tid = 0;
	was_awaited = false;
	is_forked = true;
	is_dozing = false;
	doorbell = &private_doorbell;
}
