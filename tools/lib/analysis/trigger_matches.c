#include "lib/analysis/trigger_matches.h"

enum {
	/* The times in the snapshot's record can differ slightly from those in the call's slots. */
	SLACK_NS = 1000
};

static void add_trigger(struct luge_trigger_matches *triggers, const struct luge_tracefile *trace,
			const struct luge_tracefile *snapshot,
			const struct luge_tracefile_thread *thread)
{
	const struct luge_snapshot_record *record = &snapshot->snapshot.record;
	uint64_t start_ns = luge_recording_start_of(triggers->recording, trace);

	if (!luge_tracefile_has_trigger(snapshot) || record->thread_serial != thread->serial)
		return;
	/* Each file has its own estimate of the clock's rate, and the walk uses that of `trace`. */
	*LUGE_PUSH(&triggers->all) = (struct luge_trigger_match){
		.snapshot = snapshot,
		.thread = thread,
		.function = luge_recording_function(triggers->recording, trace, record->function),
		.entry_ns = start_ns +
			    luge_tracefile_ns(trace, record->entry_ticks, record->entry_ticks),
		.exit_ns =
			start_ns + luge_tracefile_ns(trace, record->exit_ticks, record->exit_ticks),
		.misfit_ns = UINT64_MAX,
	};
}

void luge_trigger_matches_begin_thread(struct luge_trigger_matches *triggers,
				       const struct luge_tracefile *trace,
				       const struct luge_tracefile_thread *thread)
{
	if (!thread->pieces.count)
		add_trigger(triggers, trace, trace, thread);
	for (size_t i = 0; i < thread->pieces.count; i++)
		add_trigger(triggers, trace, thread->pieces.items[i].trace, thread);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return LUGE_MAX(a, b) - LUGE_MIN(a, b);
}

/*
 * Matches a call by its end, and by its start if that was recorded, which tells recursive calls
 * apart.
 */
void luge_trigger_matches_offer(struct luge_trigger_matches *triggers, const struct luge_call *call,
				uint64_t serial)
{
	for (size_t i = 0; i < triggers->all.count; i++) {
		struct luge_trigger_match *trigger = &triggers->all.items[i];
		uint64_t misfit_ns =
			distance(call->end_ns, trigger->exit_ns) +
			(call->entered ? distance(call->start_ns, trigger->entry_ns) : 0);

		if (call->thread != trigger->thread || call->function != trigger->function ||
		    call->end_ns < trigger->entry_ns ||
		    call->start_ns > trigger->exit_ns + SLACK_NS || misfit_ns >= trigger->misfit_ns)
			continue;
		trigger->serial = serial;
		trigger->misfit_ns = misfit_ns;
		trigger->is_whole = luge_call_is_whole(call);
	}
}

const struct luge_trigger_match *
luge_trigger_matches_find(const struct luge_trigger_matches *triggers, uint64_t serial)
{
	for (size_t i = 0; i < triggers->all.count; i++) {
		if (triggers->all.items[i].serial == serial)
			return &triggers->all.items[i];
	}
	return NULL;
}
