#include "features/triggers/timer.h"

#include "features/triggers/allowance.h"
#include "record/helper.h"
#include "record/recorder.h"
#include "writers/history.h"
#include "writers/snapshot.h"

void luge_timer_find_thread_callback(void *thread)
{
	*(struct luge_timed_thread *)thread =
		(struct luge_timed_thread){luge_task_stack(), luge_recorder_serial()};
}

void luge_timer_fire_callback(void *argument)
{
	const struct luge_firing *firing = argument;
	const struct luge_timed_call *call = firing->call;
	/* A forked child has a new serial number, and each thread has a ring of its own. */
	bool is_own = call->thread_serial == firing->thread->serial;
	struct luge_snapshot_record record = {
		.cause = LUGE_SNAPSHOT_BY_TRIGGER,
		.function = call->function,
		.thread_serial = is_own ? luge_recorder_serial() : call->thread_serial,
		.entry_ticks = call->entry_ticks,
		.exit_ticks = firing->exit_ticks,
		.needed_ring_bytes = luge_history_ring_to_hold(
			is_own ? firing->exit_position - call->entry_position : 0),
	};

	if (!luge_snapshot_request(&record, firing->trigger->text,
				   luge_allowance_receipt(firing->duration_ns))) {
		luge_allowance_hold_back(call->function, firing->duration_ns);
		return;
	}
	luge_allowance_spend(firing->now_ns, firing->duration_ns);
	if (!luge_helper_notify())
		luge_snapshot_write_pending();
}
