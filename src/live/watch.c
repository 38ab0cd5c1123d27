#include "live/watch.h"

#include "clock/clock.h"
#include "config.h"
#include "modules/watched.h"
#include "output/snapshot.h"
#include "process.h"
#include "queue/cursor.h"
#include "threads/helper.h"
#include "threads/recorder.h"
#include "trace/trace.h"

enum {
	OPEN_CALLS_MAX = 16,
	/* Within the interval, a call must be this many times slower than the last to fire. */
	OVERRIDING_FACTOR = 2,
};

/* Kept outside the ring, which may wrap many times during the call. */
struct open_call {
	uint64_t sp; /* 0 when the entry is free */
	uint64_t entry_ns;
	uint64_t entry_ticks;
	uint64_t entry_position;
	uint32_t function;
	uint32_t switch_count;
	bool has_jumped;
};

struct firing {
	const struct open_call *call;
	const struct luge_trigger *trigger;
	uint64_t now_ns;
	uint64_t exit_ticks;
	uint64_t exit_position;
};

/* Found by stack pointer and in no order, so coroutines and longjmp need no care. */
static LUGE_THREAD_LOCAL struct open_call open_calls[OPEN_CALLS_MAX];

/* Of the latest trigger to fire. Racing updates can only bend the rate limit a little. */
static _Atomic uint64_t fired_ns;
static _Atomic uint64_t fired_duration_ns;

static struct open_call *find(uint64_t sp)
{
	for (size_t i = 0; i < OPEN_CALLS_MAX; i++) {
		if (open_calls[i].sp == sp)
			return &open_calls[i];
	}
	return NULL;
}

/* A free entry; or else the deepest call, which is the likeliest to be short, or dead. */
static struct open_call *lowest(void)
{
	struct open_call *found = open_calls;

	for (size_t i = 1; i < OPEN_CALLS_MAX && found->sp; i++) {
		if (open_calls[i].sp < found->sp)
			found = &open_calls[i];
	}
	return found;
}

void luge_watch_entry(uint32_t function, uint64_t sp)
{
	struct open_call *call = find(sp);

	/* A tail callee goes on under the call that jumped to it. */
	if (call && call->has_jumped && call->switch_count == luge_watched_switch_count()) {
		call->has_jumped = false;
		return;
	}
	if (!luge_watched_trigger(function)) {
		if (call)
			call->sp = 0;
		return;
	}
	call = call ? call : lowest();
	call->sp = sp;
	call->function = function;
	call->has_jumped = false;
	call->switch_count = luge_watched_switch_count();
	call->entry_position = luge_cursor.position;
	call->entry_ticks = luge_clock_ticks();
	call->entry_ns = luge_clock_monotonic_ns();
}

void luge_watch_jump(uint64_t sp)
{
	struct open_call *call = find(sp);

	if (call)
		call->has_jumped = true;
}

static void hold_back(void)
{
	atomic_fetch_add_explicit(&luge_trace_header()->triggers_held_back, 1,
				  memory_order_relaxed);
}

static void fire(struct luge_scratch *scratch, void *context)
{
	const struct firing *firing = context;
	const struct open_call *call = firing->call;
	struct luge_snapshot_record record = {
		.cause = LUGE_SNAPSHOT_BY_TRIGGER,
		.function = call->function,
		.thread_serial = luge_recorder_serial(),
		.entry_ticks = call->entry_ticks,
		.exit_ticks = firing->exit_ticks,
		.needed_ring_bytes =
			luge_config_ring_to_hold(firing->exit_position - call->entry_position),
	};

	if (!luge_snapshot_request(&record, firing->trigger->text)) {
		hold_back();
		return;
	}
	fired_ns = firing->now_ns;
	fired_duration_ns = firing->now_ns - call->entry_ns;
	atomic_fetch_add(&luge_gate.triggers_fired, 1);
	if (!luge_helper_notify())
		luge_snapshot_write_pending(scratch);
}

static bool is_within_limits(uint64_t now_ns, uint64_t duration_ns)
{
	const struct luge_settings *settings = &luge_config.settings;
	uint64_t fired = atomic_load(&luge_gate.triggers_fired);

	return fired < settings->snapshot_limit &&
	       (!fired || now_ns - fired_ns >= settings->snapshot_interval_ns ||
		duration_ns / OVERRIDING_FACTOR >= fired_duration_ns);
}

void luge_watch_exit(uint64_t sp)
{
	struct open_call *call = find(sp);
	struct firing firing;

	if (!call)
		return;
	firing.call = call;
	firing.trigger = luge_watched_trigger(call->function);
	firing.now_ns = luge_clock_monotonic_ns();
	if (firing.now_ns - call->entry_ns >= firing.trigger->min_ns &&
	    call->switch_count == luge_watched_switch_count() &&
	    luge_gate_state() == LUGE_GATE_OPEN) {
		firing.exit_ticks = luge_clock_ticks();
		firing.exit_position = luge_cursor.position;
		if (is_within_limits(firing.now_ns, firing.now_ns - call->entry_ns))
			luge_process_try_pause(fire, &firing);
		else
			hold_back();
	}
	call->sp = 0;
}
