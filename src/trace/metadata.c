#include "trace/metadata.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "format/chunk.h"
#include "os/heap.h"
#include "os/log.h"
#include "trace/trace.h"

struct luge_metadata_entry {
	/* Set last, so that a child forked in mid-addition finds a whole list. */
	struct luge_metadata_entry *_Atomic next;
	_Alignas(LUGE_CHUNK_ALIGNMENT) struct luge_chunk chunk;
	uint8_t payload[];
};

static struct luge_heap heap;
static struct luge_metadata_entry *_Atomic first;
static struct luge_metadata_entry *_Atomic *last_link = &first;

void luge_metadata_init(void)
{
	luge_heap_init(&heap);
}

void luge_metadata_each(void (*visit)(const struct luge_chunk *chunk, void *context), void *context)
{
	for (const struct luge_metadata_entry *entry = first; entry; entry = entry->next)
		visit(&entry->chunk, context);
}

static void append(const struct luge_chunk *chunk, void *context)
{
	(void)context;
	luge_trace_append(chunk);
}

void luge_metadata_replay(void)
{
	luge_metadata_each(append, NULL);
}

void luge_metadata_add(enum luge_chunk_type type, const void *record, size_t record_bytes,
		       const void *tail, size_t tail_bytes)
{
	struct luge_metadata_entry *entry =
		luge_allocate(&heap.allocator, sizeof(*entry) + record_bytes + tail_bytes);

	if (!entry) {
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
		return;
	}
	if (record_bytes)
		memcpy(entry->payload, record, record_bytes);
	if (tail_bytes)
		memcpy(entry->payload + record_bytes, tail, tail_bytes);
	luge_chunk_seal(&entry->chunk, type, record_bytes + tail_bytes, 0);
	*last_link = entry;
	last_link = &entry->next;
	luge_trace_append(&entry->chunk);
}

bool luge_metadata_add_names(enum luge_chunk_type type, const void *record, size_t record_bytes,
			     const struct luge_bytes *names, struct luge_packer *packer)
{
	struct luge_bytes block = {.allocator = &heap.allocator};
	const uint8_t *end;

	if (names->failed || !luge_bytes_extend(&block, LUGE_BLOCK_BOUND(names->size))) {
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
		return false;
	}
	end = luge_packer_block(packer, block.data, names->data, names->size);
	luge_metadata_add(type, record, record_bytes, block.data, (size_t)(end - block.data));
	luge_bytes_release(&block);
	return true;
}

void luge_metadata_warn(const char *format, ...)
{
	struct luge_problem warning;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(warning.text, sizeof(warning.text), format, arguments);
	va_end(arguments);
	luge_log(LUGE_LOG_WARN, "%s", warning.text);
	luge_metadata_add(LUGE_CHUNK_WARNING, NULL, 0, warning.text, strlen(warning.text) + 1);
}
