#include "lib/trace/index.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "format/chunk.h"
#include "lib/trace/records.h"

/* The payloads of a chain of index chunks, and where each begins among them, the latest first. */
struct chain {
	struct luge_bytes payloads;
	LUGE_ARRAY(size_t) starts;
	uint64_t begin, end; /* what they cover of the file */
};

int luge_loader_scan(struct luge_loader *loader)
{
	struct luge_chunk chunk;
	uint64_t offset;
	int result;

	while ((result = luge_chunks_next(&loader->chunks, &offset, &chunk))) {
		int error = result < 0 ? result : luge_loader_parse(loader, offset, &chunk);

		if (error == -EBADMSG)
			luge_warn_of_damage(loader->trace, offset, loader->chunks.offset);
		else if (error)
			return error;
	}
	return loader->trace->lacks_memory ? -ENOMEM : 0;
}

static int scan_range(struct luge_loader *loader, struct luge_file_range range)
{
	struct luge_chunks *chunks = &loader->chunks;
	uint64_t file_bytes = chunks->file_bytes, committed_bytes = chunks->committed_bytes;
	int error;

	chunks->offset = range.begin;
	chunks->file_bytes = chunks->committed_bytes = range.end;
	error = luge_loader_scan(loader);
	chunks->file_bytes = file_bytes;
	chunks->committed_bytes = committed_bytes;
	return error;
}

/* Whether the ranges are in order and the groups begin in the section, so that reading ends. */
static bool has_sound_content(const struct luge_index_record *record, struct luge_input input)
{
	uint64_t reached = record->begin;

	for (size_t i = 0; i < record->group_count && !input.failed; i++) {
		struct luge_index_group group;

		luge_input_copy(&input, &group, sizeof(group));
		if (group.first.offset < record->begin || group.first.offset >= record->list_offset)
			return false;
	}
	for (size_t i = 0; i < record->range_count && !input.failed; i++) {
		struct luge_file_range range;

		luge_input_copy(&input, &range, sizeof(range));
		if (range.begin < reached || range.end <= range.begin ||
		    range.end > record->list_offset)
			return false;
		reached = range.end;
	}
	return !input.failed && record->anchor_count <= input.size / sizeof(struct luge_anchor);
}

/* Adds the index chunk that ends where the chain begins. Returns the offset of the one before. */
static uint64_t add_link(struct luge_loader *loader, struct chain *chain, uint64_t offset)
{
	struct luge_index_record record;
	struct luge_input input;
	struct luge_chunk chunk;
	uint64_t end;

	if (luge_chunks_read(&loader->chunks, offset, &chunk) < 0 || chunk.type != LUGE_CHUNK_INDEX)
		return 0;
	input = (struct luge_input){.data = loader->chunks.payload, .size = chunk.payload_bytes};
	luge_input_copy(&input, &record, sizeof(record));
	end = offset + luge_chunk_span(&chunk);
	if (end > loader->chunks.file_bytes || (chain->starts.count && end != chain->begin) ||
	    record.begin < LUGE_HEADER_BYTES || record.begin > record.list_offset ||
	    record.list_offset >= offset || !has_sound_content(&record, input) ||
	    !LUGE_TRACEFILE_APPEND(loader->trace, &chain->starts, chain->payloads.size))
		return 0;
	luge_bytes_put(&chain->payloads, loader->chunks.payload, chunk.payload_bytes);
	chain->begin = record.begin;
	chain->end = LUGE_MAX(chain->end, end);
	return record.previous_offset;
}

/* The ranges come first, since they have the process chunk. */
static int take_section(struct luge_loader *loader, struct luge_input input)
{
	struct luge_index_record record;
	struct luge_input groups;
	int error = 0;

	luge_input_copy(&input, &record, sizeof(record));
	groups = input;
	luge_input_take(&input, record.group_count * sizeof(struct luge_index_group));
	for (size_t i = 0; i < record.range_count && !error; i++) {
		struct luge_file_range range;

		luge_input_copy(&input, &range, sizeof(range));
		error = scan_range(loader, range);
	}
	for (size_t i = 0; i < record.anchor_count; i++) {
		struct luge_anchor anchor;

		luge_input_copy(&input, &anchor, sizeof(anchor));
		luge_loader_add_anchor(loader, anchor);
	}
	loader->sieve = record.sieve;
	for (size_t i = 0; i < record.group_count && !error; i++) {
		struct luge_index_group group;

		luge_input_copy(&groups, &group, sizeof(group));
		error = luge_loader_add_group(loader, &group, record.list_offset);
		if (error != -EBADMSG)
			continue;
		luge_warn_of_damage(loader->trace, group.first.offset, record.list_offset);
		error = 0;
	}
	return error;
}

/* If the chain breaks off, all that comes before it is scanned. */
int luge_loader_read_index(struct luge_loader *loader, uint64_t offset)
{
	struct chain chain = {.payloads.allocator = &luge_libc_allocator};
	int error = 0;

	while (offset)
		offset = add_link(loader, &chain, offset);
	if (chain.payloads.failed) {
		error = -ENOMEM;
	} else if (chain.starts.count) {
		loader->trace->has_index = true;
		error = scan_range(loader,
				   (struct luge_file_range){LUGE_HEADER_BYTES, chain.begin});
		for (size_t i = chain.starts.count; i-- && !error;) {
			size_t start = chain.starts.items[i];

			error = take_section(
				loader, (struct luge_input){.data = chain.payloads.data + start,
							    .size = chain.payloads.size - start});
		}
		loader->chunks.offset = chain.end;
	}
	luge_bytes_release(&chain.payloads);
	free(chain.starts.items);
	return error;
}
