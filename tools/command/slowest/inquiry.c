#include "command/slowest/inquiry.h"

#include "command/replay_hint.h"

const struct luge_named_function *luge_inquiry_function(const struct luge_inquiry *inquiry,
							uint32_t index)
{
	return &inquiry->reading.recording.functions.items[index];
}

const struct luge_typical *luge_inquiry_typical(const struct luge_inquiry *inquiry,
						const struct luge_slow_call *slow)
{
	return &inquiry->slowest.candidates.items[slow->call.function].typical;
}

uint64_t luge_inquiry_excess_ns(const struct luge_inquiry *inquiry,
				const struct luge_slow_call *slow)
{
	return slow->call.duration_ns -
	       LUGE_MIN(slow->call.duration_ns, luge_inquiry_typical(inquiry, slow)->duration_ns);
}

bool luge_slow_call_is_partly_covered(const struct luge_slow_call *slow)
{
	return slow->trigger && !luge_call_is_whole(&slow->call);
}

uint64_t luge_slow_call_start_ns(const struct luge_slow_call *slow)
{
	return luge_slow_call_is_partly_covered(slow) ? slow->trigger->entry_ns
						      : slow->call.start_ns;
}

uint64_t luge_slow_call_covered_ns(const struct luge_slow_call *slow)
{
	uint64_t call_ns = slow->trigger->snapshot->snapshot.call_ns;

	return luge_call_is_whole(&slow->call)
		       ? call_ns
		       : LUGE_MIN(call_ns, slow->call.end_ns - slow->call.start_ns);
}

char *luge_inquiry_replay_hint(const struct luge_inquiry *inquiry)
{
	const struct luge_slow_call *slow = inquiry->slowest.calls.items;

	return inquiry->slowest.calls.count
		       ? luge_replay_hint(&inquiry->reading, inquiry->traces,
					  slow->trace->process.pid, slow->thread->tid, &slow->call)
		       : NULL;
}
