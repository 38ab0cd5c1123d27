#include "lib/analysis/trigger_matches.h"

#include <stdlib.h>

enum {
	/* The times in the snapshot's record can differ slightly from those in the call's slots. */
	SLACK_NS = 1000
};

static int add_trigger(luge_trigger_matches *triggers, struct luge_recording *recording,
		       const struct luge_stretch *stretch, const struct luge_tracefile *snapshot)
{
	const struct luge_snapshot_record *record = &snapshot->snapshot.record;
	const struct luge_tracefile *trace = stretch->trace;
	uint64_t start_ns = luge_recording_start_of(recording, trace);
	struct luge_trigger_match match = {
		.snapshot = snapshot, .thread = stretch->thread, .misfit_ns = UINT64_MAX};

	if (!luge_tracefile_has_trigger(snapshot) || record->thread_serial != match.thread->serial)
		return 0;
	/* Each file has its own estimate of the clock's rate, and a reader uses that of `trace`. */
	match.entry_ns =
		start_ns + luge_tracefile_ns(trace, record->entry_ticks, record->entry_ticks);
	match.exit_ns = start_ns + luge_tracefile_ns(trace, record->exit_ticks, record->exit_ticks);
	match.function = luge_recording_function(recording, trace, record->function);
	return match.function == LUGE_NO_FUNCTION ? -ENOMEM : LUGE_APPEND(triggers, match);
}

int luge_trigger_matches_list(luge_trigger_matches *triggers, const struct luge_reading *reading)
{
	luge_stretches stretches = {0};
	int error = luge_stretches_of(reading->recording, reading->selection, &stretches);

	for (size_t i = 0; i < stretches.count && !error; i++) {
		const struct luge_stretch *stretch = &stretches.items[i];
		const struct luge_tracefile_thread *thread = stretch->thread;

		if (thread && !thread->pieces.count)
			error = add_trigger(triggers, reading->recording, stretch, stretch->trace);
		for (size_t p = 0; thread && p < thread->pieces.count && !error; p++)
			error = add_trigger(triggers, reading->recording, stretch,
					    thread->pieces.items[p].trace);
	}
	free(stretches.items);
	return error;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return LUGE_MAX(a, b) - LUGE_MIN(a, b);
}

/*
 * Matches a call by its end, and by its start if that was recorded, which tells recursive calls
 * apart.
 */
void luge_trigger_matches_offer(luge_trigger_matches *triggers, const struct luge_call *call,
				const struct luge_call_span *span)
{
	for (size_t i = 0; i < triggers->count; i++) {
		struct luge_trigger_match *trigger = &triggers->items[i];
		uint64_t misfit_ns =
			distance(call->end_ns, trigger->exit_ns) +
			(call->entered ? distance(call->start_ns, trigger->entry_ns) : 0);

		if (call->thread != trigger->thread || call->function != trigger->function ||
		    call->end_ns < trigger->entry_ns ||
		    call->start_ns > trigger->exit_ns + SLACK_NS || misfit_ns >= trigger->misfit_ns)
			continue;
		trigger->span = *span;
		trigger->misfit_ns = misfit_ns;
		trigger->is_whole = luge_end_is_whole(call->end);
	}
}

const struct luge_trigger_match *luge_trigger_matches_find(const luge_trigger_matches *triggers,
							   const struct luge_call_span *span)
{
	for (size_t i = 0; i < triggers->count; i++) {
		if (luge_call_span_key(&triggers->items[i].span) == luge_call_span_key(span))
			return &triggers->items[i];
	}
	return NULL;
}
