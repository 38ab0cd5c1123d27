#include "command/trigger.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/util/human.h"

/* As a value that LUGE_BUFFER takes. */
static void print_buffer_advice(uint64_t needed_bytes)
{
	uint64_t kib;

	if (needed_bytes > LUGE_RING_MAX_BYTES) {
		fputs("no LUGE_BUFFER would cover all, so trace less with LUGE_SKIP", stdout);
		return;
	}
	kib = luge_power_of_two(LUGE_MAX(needed_bytes, LUGE_RING_MIN_BYTES)) / 1024;
	printf("LUGE_BUFFER=%" PRIu64 "%c would cover all", kib % 1024 ? kib : kib / 1024,
	       kib % 1024 ? 'K' : 'M');
}

void luge_trigger_print_coverage(const struct luge_tracefile *trace, uint64_t covered_ns)
{
	const struct luge_tracefile_snapshot *snapshot = &trace->snapshot;

	if (covered_ns >= snapshot->call_ns) {
		printf("all of the call's %s", luge_human_duration(snapshot->call_ns).text);
		return;
	}
	printf("the last %s of the call's %s (%.0f%%); ", luge_human_duration(covered_ns).text,
	       luge_human_duration(snapshot->call_ns).text,
	       LUGE_MIN(99.0, 100 * (double)covered_ns / (double)snapshot->call_ns));
	print_buffer_advice(snapshot->record.needed_ring_bytes);
}

void luge_trigger_print_json(const struct luge_tracefile *trace, uint64_t covered_ns,
			     struct luge_json *json)
{
	const struct luge_tracefile_snapshot *snapshot = &trace->snapshot;

	luge_json_text(json, "trigger", snapshot->trigger);
	luge_json_number(json, "call_ns", snapshot->call_ns);
	luge_json_number(json, "covered_ns", covered_ns);
	luge_json_bool(json, "covers_all", covered_ns >= snapshot->call_ns);
	luge_json_number(json, "needed_buffer_bytes", snapshot->record.needed_ring_bytes);
}
