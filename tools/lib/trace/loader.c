#include "lib/trace/loader.h"

#include <stdlib.h>
#include <string.h>

int luge_loader_unpack_names(struct luge_loader *loader, struct luge_input *input, char **text,
			     size_t *bytes)
{
	char *shrunk;

	*text = malloc(LUGE_NAMES_MAX_BYTES);
	if (!*text)
		return -ENOMEM;
	if (luge_unpacker_block(loader->unpacker, input, *text, LUGE_NAMES_MAX_BYTES, bytes) < 0)
		return -EBADMSG;
	shrunk = realloc(*text, *bytes + 1);
	if (!shrunk)
		return -ENOMEM;
	*text = shrunk;
	loader->names_bytes += *bytes;
	return loader->names_bytes > LUGE_ALL_NAMES_MAX_BYTES ? -EFBIG : 0;
}

struct luge_tracefile_thread *luge_loader_thread(struct luge_loader *loader,
						 const struct luge_thread_record *record)
{
	uint32_t *number = luge_map_insert(&loader->threads_by_serial, record->serial);
	struct luge_tracefile *trace = loader->trace;
	struct luge_tracefile_thread *thread;

	if (!luge_tracefile_got_memory(trace, number))
		return NULL;
	if (!*number) {
		if (!LUGE_TRACEFILE_APPEND(trace, &trace->threads,
					   (struct luge_tracefile_thread){.serial = record->serial,
									  .tid = record->tid}))
			return NULL;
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

int luge_loader_add_group(struct luge_loader *loader, const struct luge_index_group *group,
			  uint64_t list_offset)
{
	struct luge_tracefile_thread *thread;

	if (luge_tracefile_level(loader->trace) != LUGE_DATA_CALLS)
		return -EBADMSG;
	thread = luge_loader_thread(loader, &group->thread);
	if (!thread)
		return -ENOMEM;
	if (group->first.sequence < thread->next_sequence ||
	    group->end_sequence < group->first.sequence ||
	    group->events_before < luge_events_so_far(thread) ||
	    group->events_after < group->events_before ||
	    group->events_after - group->events_before < group->event_count)
		return -EBADMSG;
	luge_loader_skip_to(loader, thread, group->first.sequence, group->events_before);
	thread->next_sequence = group->end_sequence;
	thread->event_count += group->event_count;
	thread->lost_events += group->events_after - group->events_before - group->event_count;
	loader->trace->has_call_filter |= !!(group->flags & LUGE_GROUP_HAS_DROPPED);
	return LUGE_APPEND(&thread->groups,
			   (struct luge_chunk_group){
				   .first = group->first,
				   .list_offset = list_offset,
				   .event_count = group->event_count,
				   .has_checkpoint = group->flags & LUGE_GROUP_HAS_CHECKPOINT,
			   });
}

void luge_loader_add_anchor(struct luge_loader *loader, struct luge_anchor anchor)
{
	if (anchor.ns)
		LUGE_TRACEFILE_APPEND(loader->trace, &loader->anchors, anchor);
}

void luge_loader_sift_anchor(struct luge_loader *loader, struct luge_anchor anchor)
{
	struct luge_anchor kept[2] = {anchor};
	size_t count =
		loader->trace->major > 1 ? luge_anchor_sift(&loader->sieve, anchor, kept) : 1;

	for (size_t i = 0; i < count; i++)
		luge_loader_add_anchor(loader, kept[i]);
}
