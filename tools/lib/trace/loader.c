#include "lib/trace/loader.h"

#include <string.h>

struct luge_trace_thread *luge_loader_thread(struct luge_loader *loader,
					     const struct luge_thread_record *record)
{
	uint32_t *number = luge_need(luge_map_insert(&loader->threads_by_serial, record->serial));
	struct luge_trace *trace = loader->trace;
	struct luge_trace_thread *thread;

	if (!*number) {
		*LUGE_PUSH(&trace->threads) =
			(struct luge_trace_thread){.serial = record->serial, .tid = record->tid};
		*number = (uint32_t)trace->threads.count;
	}
	thread = &trace->threads.items[*number - 1];
	memcpy(thread->name, record->name, sizeof(record->name));
	return thread;
}

void luge_loader_skip_to(struct luge_loader *loader, struct luge_trace_thread *thread,
			 uint64_t sequence, uint64_t events_before)
{
	uint64_t skipped = events_before - LUGE_MIN(events_before, luge_events_so_far(thread));

	if (loader->trace->process.mode == LUGE_MODE_RING && !thread->chunk_offsets.count) {
		thread->first_sequence = sequence;
		thread->overwritten_events = skipped;
	} else {
		thread->lost_events += skipped;
	}
}

bool luge_loader_view(struct luge_loader *loader, const struct luge_mapped_record *record,
		      struct luge_view *view)
{
	int error = luge_view_open(view, loader->chunks.fd, record, loader->trace->is_live);

	if (error)
		luge_trace_warn(
			loader->trace,
			"calls are left out: a part of the file cannot be mapped (%s); read it once the process has ended",
			luge_error_text(error));
	return !error;
}

void luge_loader_note_anchor(struct luge_loader *loader, struct luge_anchor anchor)
{
	if (anchor.ns)
		*LUGE_PUSH(&loader->anchors) = anchor;
}
