#include "command/info/process.h"

#include <string.h>

const char *luge_info_clock_name(const struct luge_tracefile *trace)
{
	return trace->process.clock == LUGE_CLOCK_CYCLES ? "cycles" : "monotonic";
}

/* A later image with the same pid and parent on the same host can only have come by exec. */
bool luge_info_was_replaced(const struct luge_recording *recording,
			    const struct luge_tracefile *trace)
{
	for (const struct luge_tracefile *later = trace + 1;
	     later < recording->traces.items + recording->traces.count; later++) {
		if (later->process.pid == trace->process.pid && !strcmp(later->host, trace->host) &&
		    later->process.parent_pid == trace->process.parent_pid && !later->is_summed &&
		    !luge_tracefiles_overlap(later, trace))
			return true;
	}
	return false;
}

/* Count mode reads no clock, so only an ending tells how long it ran. */
bool luge_info_has_duration(const struct luge_tracefile *trace)
{
	return !trace->is_summed && (trace->ending || trace->process.mode != LUGE_MODE_COUNT);
}

uint64_t luge_info_count_paths(const struct luge_profile *profile)
{
	uint64_t count = 0;

	for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++)
		count += profile->paths[i].parent != LUGE_PATH_UNPLACED;
	return count;
}

const char *luge_info_trigger_function(struct luge_recording *recording,
				       const struct luge_tracefile *trace)
{
	uint32_t index = luge_function_index(recording, trace, trace->snapshot.record.function);

	return recording->functions.items[index].name;
}
