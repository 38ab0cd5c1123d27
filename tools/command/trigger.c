#include "command/trigger.h"

#include <inttypes.h>

#include "lib/util/human.h"

/* As a value that LUGE_BUFFER takes. */
static void append_buffer_advice(struct luge_document *document, uint64_t needed_bytes)
{
	uint64_t kib;

	if (needed_bytes > LUGE_RING_MAX_BYTES) {
		luge_document_append(
			document, "no LUGE_BUFFER would cover all, so trace less with LUGE_SKIP");
		return;
	}
	kib = luge_power_of_two(LUGE_MAX(needed_bytes, LUGE_RING_MIN_BYTES)) / 1024;
	luge_document_append(document, "LUGE_BUFFER=%" PRIu64 "%c would cover all",
			     kib % 1024 ? kib : kib / 1024, kib % 1024 ? 'K' : 'M');
}

void luge_trigger_append_coverage(const struct luge_tracefile *trace, uint64_t covered_ns,
				  struct luge_document *document)
{
	const struct luge_tracefile_snapshot *snapshot = &trace->snapshot;

	if (covered_ns >= snapshot->call_ns) {
		luge_document_append(document, "all of the call's %s",
				     luge_human_duration(snapshot->call_ns).text);
		return;
	}
	luge_document_append(document, "the last %s of the call's %s (%.0f%%); ",
			     luge_human_duration(covered_ns).text,
			     luge_human_duration(snapshot->call_ns).text,
			     LUGE_MIN(99.0, 100 * (double)covered_ns / (double)snapshot->call_ns));
	append_buffer_advice(document, snapshot->record.needed_ring_bytes);
}

void luge_trigger_add_fields(const struct luge_tracefile *trace, uint64_t covered_ns,
			     struct luge_document *document)
{
	const struct luge_tracefile_snapshot *snapshot = &trace->snapshot;

	luge_document_text(document, "trigger", snapshot->trigger);
	luge_document_number(document, "call_ns", snapshot->call_ns);
	luge_document_number(document, "covered_ns", covered_ns);
	luge_document_flag(document, "covers_all", covered_ns >= snapshot->call_ns);
	luge_document_number(document, "needed_buffer_bytes", snapshot->record.needed_ring_bytes);
}
