#include "lib/trace/loader.h"

#include <string.h>

struct luge_tracefile_thread *luge_loader_thread(struct luge_loader *loader,
						 const struct luge_thread_record *record)
{
	uint32_t *number =
		luge_check_alloc(luge_map_insert(&loader->threads_by_serial, record->serial));
	struct luge_tracefile *trace = loader->trace;
	struct luge_tracefile_thread *thread;

	if (!*number) {
		*LUGE_PUSH(&trace->threads) = (struct luge_tracefile_thread){
			.serial = record->serial, .tid = record->tid};
		*number = (uint32_t)trace->threads.count;
	}
	thread = &trace->threads.items[*number - 1];
	memcpy(thread->name, record->name, sizeof(record->name));
	return thread;
}

void luge_loader_skip_to(struct luge_loader *loader, struct luge_tracefile_thread *thread,
			 uint64_t sequence, uint64_t events_before)
{
	uint64_t skipped = events_before - LUGE_MIN(events_before, luge_events_so_far(thread));

	if (loader->trace->process.mode == LUGE_MODE_RING && !thread->groups.count) {
		thread->first_sequence = sequence;
		thread->overwritten_events = skipped;
	} else {
		thread->lost_events += skipped;
	}
}

void luge_loader_add_anchor(struct luge_loader *loader, struct luge_anchor anchor)
{
	if (anchor.ns)
		*LUGE_PUSH(&loader->anchors) = anchor;
}
