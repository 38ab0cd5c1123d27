#include "features/triggers/timer.h"

#include "clock/clock.h"
#include "features/triggers/coroutine_calls.h"
#include "features/triggers/triggers.h"
#include "os/task.h"
#include "queue/cursor.h"
#include "record/config.h"
#include "record/helper.h"
#include "record/process.h"
#include "record/recorder.h"
#include "trace/trace.h"
#include "writers/snapshot.h"

enum {
	OPEN_CALLS_MAX = 16,
	/* Within the interval, a call must be this many times slower than the last to fire. */
	OVERRIDING_FACTOR = 2,
};

struct firing {
	const struct luge_timed_call *call;
	const struct luge_trigger *trigger;
	uint64_t now_ns;
	uint64_t exit_ticks;
	uint64_t exit_position;
};

/* Found by stack pointer and in no order, so longjmp needs no care. */
static LUGE_THREAD_LOCAL struct luge_timed_call open_calls[OPEN_CALLS_MAX];
/* Those calls are on this stack. Any other stack may move to another thread. */
static LUGE_THREAD_LOCAL struct luge_stack_bounds own_stack;
static LUGE_THREAD_LOCAL uint32_t own_serial; /* 0 until the stack is known */

/* Of the latest trigger to fire. Racing updates can only bend the rate limit a little. */
static _Atomic uint64_t fired_ns;
static _Atomic uint64_t fired_duration_ns;

static struct luge_timed_call *find(uint64_t sp)
{
	for (size_t i = 0; i < OPEN_CALLS_MAX; i++) {
		if (open_calls[i].sp == sp)
			return &open_calls[i];
	}
	return NULL;
}

/* A free entry; or else the deepest call, which is the likeliest to be short, or dead. */
static struct luge_timed_call *lowest(void)
{
	struct luge_timed_call *found = open_calls;

	for (size_t i = 1; i < OPEN_CALLS_MAX && found->sp; i++) {
		if (open_calls[i].sp < found->sp)
			found = &open_calls[i];
	}
	return found;
}

/*
 * Takes out the latest call at this stack pointer. A coroutine's stack can be an array on this
 * thread's, and then a call that another thread has entered there is later than this one's.
 */
static bool take(uint64_t sp, struct luge_timed_call *call)
{
	struct luge_timed_call *own = find(sp);

	if (own) {
		luge_timed_call_copy(call, own);
		own->sp = 0;
	}
	return luge_coroutine_calls_take((uintptr_t)sp, call) || own;
}

static void put(const struct luge_timed_call *call)
{
	if (call->sp - own_stack.low < own_stack.bytes)
		luge_timed_call_copy(lowest(), call);
	else
		luge_coroutine_calls_put(call);
}

static void find_own_stack(struct luge_scratch *scratch, void *context)
{
	(void)scratch;
	(void)context;
	own_stack = luge_task_stack();
	own_serial = luge_recorder_serial();
}

void luge_watch_entry(uint32_t function, uint64_t sp)
{
	struct luge_timed_call call;

	/* A tail callee goes on under the call that jumped to it. */
	if (take(sp, &call) && call.has_jumped &&
	    call.change_count == luge_watched_change_count()) {
		call.has_jumped = false;
		put(&call);
		return;
	}
	if (!luge_watched_trigger(function))
		return;
	if (!own_serial && luge_current_phase() == LUGE_PHASE_OPEN)
		luge_slow_path_enter(find_own_stack, NULL);
	call.sp = sp;
	call.function = function;
	call.has_jumped = false;
	call.change_count = luge_watched_change_count();
	call.thread_serial = own_serial;
	call.entry_position = luge_cursor.position;
	call.entry_ticks = luge_clock_ticks();
	call.entry_ns = luge_clock_monotonic_ns();
	put(&call);
}

void luge_watch_jump(uint64_t sp)
{
	struct luge_timed_call call;

	if (take(sp, &call)) {
		call.has_jumped = true;
		put(&call);
	}
}

static void hold_back(void)
{
	atomic_fetch_add_explicit(&luge_trace_header()->triggers_held_back, 1,
				  memory_order_relaxed);
}

static void fire(struct luge_scratch *scratch, void *context)
{
	const struct firing *firing = context;
	const struct luge_timed_call *call = firing->call;
	/* A forked child has a new serial number, and each thread has a ring of its own. */
	bool is_own = call->thread_serial == own_serial;
	struct luge_snapshot_record record = {
		.cause = LUGE_SNAPSHOT_BY_TRIGGER,
		.function = call->function,
		.thread_serial = is_own ? luge_recorder_serial() : call->thread_serial,
		.entry_ticks = call->entry_ticks,
		.exit_ticks = firing->exit_ticks,
		.needed_ring_bytes = luge_config_ring_to_hold(
			is_own ? firing->exit_position - call->entry_position : 0),
	};

	if (!luge_snapshot_request(&record, firing->trigger->text)) {
		hold_back();
		return;
	}
	fired_ns = firing->now_ns;
	fired_duration_ns = firing->now_ns - call->entry_ns;
	atomic_fetch_add(&luge_hot_state.triggers_fired, 1);
	if (!luge_helper_notify())
		luge_snapshot_write_pending(scratch);
}

static bool is_within_limits(uint64_t now_ns, uint64_t duration_ns)
{
	const struct luge_settings *settings = &luge_config.settings;
	uint64_t fired = atomic_load(&luge_hot_state.triggers_fired);

	return fired < settings->snapshot_limit &&
	       (!fired || now_ns - fired_ns >= settings->snapshot_interval_ns ||
		duration_ns / OVERRIDING_FACTOR >= fired_duration_ns);
}

void luge_watch_exit(uint64_t sp)
{
	struct luge_timed_call call;
	struct firing firing;

	if (!take(sp, &call))
		return;
	firing.call = &call;
	firing.trigger = luge_watched_trigger(call.function);
	firing.now_ns = luge_clock_monotonic_ns();
	if (firing.now_ns - call.entry_ns >= firing.trigger->min_ns &&
	    call.change_count == luge_watched_change_count() &&
	    luge_current_phase() == LUGE_PHASE_OPEN) {
		firing.exit_ticks = luge_clock_ticks();
		firing.exit_position = luge_cursor.position;
		if (is_within_limits(firing.now_ns, firing.now_ns - call.entry_ns))
			luge_slow_path_enter(fire, &firing);
		else
			hold_back();
	}
}
