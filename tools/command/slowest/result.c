#include "command/slowest/result.h"

#include "command/replay_hint.h"

const struct luge_named_function *
luge_slowest_result_function(const struct luge_slowest_result *result, uint32_t index)
{
	return &result->session.recording.functions.items[index];
}

struct luge_values luge_slowest_result_values(struct luge_slowest_result *result,
					      const struct luge_slow_call *slow)
{
	return luge_values_of(&result->session.recording, slow->trace, &slow->call,
			      LUGE_VALUES_AT_ENTRY | LUGE_VALUES_AT_EXIT);
}

/* A part of a call cannot be compared with the whole of a typical one. */
const struct luge_typical *luge_slow_call_baseline(const struct luge_slow_call *slow)
{
	static const struct luge_typical none;

	return luge_slow_call_is_partly_covered(slow) ? &none : slow->typical;
}

uint64_t luge_slow_call_excess_ns(const struct luge_slow_call *slow)
{
	return slow->call.duration_ns -
	       LUGE_MIN(slow->call.duration_ns, slow->typical->duration_ns);
}

bool luge_slow_call_is_partly_covered(const struct luge_slow_call *slow)
{
	return slow->trigger && !luge_end_is_whole(slow->call.end);
}

uint64_t luge_slow_call_start_ns(const struct luge_slow_call *slow)
{
	return luge_slow_call_is_partly_covered(slow) ? slow->trigger->entry_ns
						      : slow->call.start_ns;
}

uint64_t luge_slow_call_covered_ns(const struct luge_slow_call *slow)
{
	uint64_t call_ns = slow->trigger->snapshot->snapshot.call_ns;

	return luge_end_is_whole(slow->call.end)
		       ? call_ns
		       : LUGE_MIN(call_ns, slow->call.end_ns - slow->call.start_ns);
}

char *luge_slowest_result_replay_hint(const struct luge_slowest_result *result)
{
	const struct luge_slow_call *slow = result->slowest.calls.items;

	return result->slowest.calls.count ? luge_replay_hint(&result->session, result->traces,
							      slow->trace->process.pid,
							      slow->call.thread->tid, &slow->call)
					   : NULL;
}
