#include "command/trigger.h"

#include <inttypes.h>

#include "lib/recording/selection.h"
#include "lib/util/composer.h"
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

/* A snapshot has its process's counts so far, so only the last file of each counts. */
struct luge_missed luge_missed_in(struct luge_recording *recording,
				  const struct luge_selection *selection)
{
	const struct luge_tracefile *worst = NULL;
	struct luge_missed missed = {0};
	uint32_t function;

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		if (trace->is_superseded || !luge_selection_has_process(selection, trace))
			continue;
		missed.held_back += trace->triggers_held_back;
		missed.replaced += trace->missed.replaced;
		if (trace->missed.worst > (worst ? worst->missed.worst : 0))
			worst = trace;
	}
	if (!worst)
		return missed;
	missed.worst_ns = luge_missed_ns(worst->missed.worst);
	function = luge_recording_function(recording, worst,
					   luge_missed_function(worst->missed.worst));
	if (function == LUGE_NO_FUNCTION)
		luge_fail_out_of_memory();
	missed.worst_function = recording->functions.items[function].name;
	return missed;
}

char *luge_missed_text(const struct luge_missed *missed)
{
	uint64_t count = missed->held_back + missed->replaced;
	struct luge_composer composer;
	FILE *out;

	if (!count)
		return NULL;
	out = luge_composer_open(&composer);
	fprintf(out, "%s slow call%s no snapshot: %s held back", luge_human_count(count).text,
		count == 1 ? " has" : "s have", luge_human_count(missed->held_back).text);
	if (missed->replaced)
		fprintf(out, ", %s replaced", luge_human_count(missed->replaced).text);
	if (missed->worst_ns)
		fprintf(out, ". The worst took %s", luge_human_duration(missed->worst_ns).text);
	if (missed->worst_ns && missed->worst_function)
		fprintf(out, ", in %s", missed->worst_function);
	fputs(". LUGE_SNAPSHOT_KEEP=worst keeps the slowest, within LUGE_SNAPSHOT_LIMIT and "
	      "LUGE_SNAPSHOT_INTERVAL.",
	      out);
	return luge_composer_close(&composer);
}

void luge_missed_add_fields(const struct luge_missed *missed, struct luge_document *document)
{
	luge_document_number(document, "triggers_held_back", missed->held_back);
	luge_document_number(document, "snapshots_replaced", missed->replaced);
	luge_document_number_if(document, "worst_held_back_ns", missed->worst_ns, missed->worst_ns);
}
