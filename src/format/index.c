#include "format/index.h"

#include <string.h>

#include "format/chunk.h"

static void begin_section(struct luge_indexer *indexer, uint64_t previous_offset, uint64_t begin)
{
	indexer->record = (struct luge_index_record){
		.previous_offset = previous_offset, .begin = begin, .sieve = indexer->record.sieve};
	indexer->end = begin;
	indexer->listed_count = 0;
}

void luge_indexer_init(struct luge_indexer *indexer)
{
	indexer->record.sieve = (struct luge_anchor_sieve){0};
	begin_section(indexer, 0, LUGE_HEADER_BYTES);
}

/* Whatever lies before the offset and is not accounted for is left for the reader to scan. */
static void add_range(struct luge_indexer *indexer, uint64_t offset)
{
	if (offset > indexer->end)
		indexer->ranges[indexer->record.range_count++] =
			(struct luge_file_range){indexer->end, offset};
}

static void add_anchor(struct luge_indexer *indexer, struct luge_anchor anchor)
{
	struct luge_index_record *record = &indexer->record;

	record->anchor_count += (uint32_t)luge_anchor_sift(&record->sieve, anchor,
							   &indexer->anchors[record->anchor_count]);
}

static void add_events(struct luge_indexer *indexer, uint64_t offset,
		       const struct luge_chunk *chunk, const struct luge_events_record *record)
{
	struct luge_listed_chunk *listed = &indexer->listed[indexer->listed_count++];
	struct luge_index_group one = luge_group_of_chunk(offset, chunk, record);
	struct luge_index_group *group = indexer->groups;

	*listed = one.first;
	add_anchor(indexer, record->anchor);
	while (group < indexer->groups + indexer->record.group_count &&
	       group->thread.serial != record->thread.serial)
		group++;
	if (group == indexer->groups + indexer->record.group_count) {
		indexer->record.group_count++;
		*group = one;
		return;
	}
	group->thread = one.thread;
	group->end_sequence = one.end_sequence;
	group->events_after = one.events_after;
	group->event_count += one.event_count;
	group->flags |= one.flags;
}

void luge_indexer_add(struct luge_indexer *indexer, uint64_t offset, const struct luge_chunk *chunk,
		      const void *payload)
{
	struct luge_clock_jump_record jump;
	struct luge_events_record events;

	if (chunk->type == LUGE_CHUNK_EVENTS && chunk->payload_bytes >= sizeof(events)) {
		memcpy(&events, payload, sizeof(events));
		if (!luge_events_record_is_sound(&events))
			return;
		add_events(indexer, offset, chunk, &events);
	} else if (chunk->type == LUGE_CHUNK_CLOCK_JUMP && chunk->payload_bytes >= sizeof(jump)) {
		memcpy(&jump, payload, sizeof(jump));
		add_anchor(indexer, jump.before);
		add_anchor(indexer, jump.after);
		add_anchor(indexer, jump.calibration);
	} else {
		return;
	}
	add_range(indexer, offset);
	indexer->end = offset + luge_chunk_span(chunk);
}

struct luge_section_end luge_indexer_close(struct luge_indexer *indexer, uint64_t offset)
{
	struct luge_index_record *record = &indexer->record;
	size_t listed_bytes = indexer->listed_count * sizeof(indexer->listed[0]);
	size_t list_bytes = sizeof(indexer->list) + listed_bytes;
	/* From the whole structure, since the two chunks span three of its members. */
	uint8_t *begin = (uint8_t *)indexer + offsetof(struct luge_indexer, list);
	struct luge_chunk *list = (void *)begin, *index = (void *)(begin + list_bytes);
	uint8_t *end;

	add_range(indexer, offset);
	record->list_offset = offset;
	end = mempcpy(index + 1, record, sizeof(*record));
	end = mempcpy(end, indexer->groups, record->group_count * sizeof(indexer->groups[0]));
	end = mempcpy(end, indexer->ranges, record->range_count * sizeof(indexer->ranges[0]));
	end = mempcpy(end, indexer->anchors, record->anchor_count * sizeof(indexer->anchors[0]));
	luge_chunk_seal(list, LUGE_CHUNK_LIST, listed_bytes, 0);
	luge_chunk_seal(index, LUGE_CHUNK_INDEX, (size_t)(end - (uint8_t *)(index + 1)), 0);
	begin_section(indexer, offset + list_bytes, offset + (size_t)(end - begin));
	return (struct luge_section_end){list, index, offset + list_bytes, (size_t)(end - begin)};
}
