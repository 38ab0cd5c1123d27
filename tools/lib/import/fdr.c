/* FDR mode: buffers of one thread each, in the order of the recorder's memory, not of time. */
#include "lib/import/fdr.h"

#include <stdlib.h>

enum {
	FUNCTION_BYTES = 8,
	METADATA_BYTES = LUGE_FDR_METADATA_BYTES,
	/* Where each record of a buffer's opening is. The extent counts all that follows it. */
	THREAD_AT = METADATA_BYTES,
	WALL_CLOCK_AT = 2 * METADATA_BYTES,
	PROCESS_AT = 3 * METADATA_BYTES,
	OPENING_BYTES = 4 * METADATA_BYTES,
};

struct buffer {
	uint64_t begin; /* after the opening */
	uint64_t end;
	uint64_t opened_us; /* CLOCK_MONOTONIC, despite the record's name */
	uint64_t first_ticks;
	uint32_t pid;
	uint32_t tid;
};

struct fdr_parser {
	struct luge_xray_log *log;
	struct luge_xray_sink *sink;
	LUGE_ARRAY(struct buffer) buffers;
	bool has_typed_events;
	int error;
};

struct cursor {
	uint64_t offset;
	uint64_t end;
	struct luge_xray_record record; /* the latest, which has the running time */
	bool has_ticks;
	bool has_typed_event;
};

static const uint8_t *opening_at(struct luge_xray_log *log, uint64_t offset)
{
	const uint8_t *bytes = luge_xray_log_at(log, offset, OPENING_BYTES);

	return bytes && bytes[0] == LUGE_FDR_EXTENT && bytes[THREAD_AT] == LUGE_FDR_NEW_BUFFER &&
			       bytes[WALL_CLOCK_AT] == LUGE_FDR_WALL_CLOCK &&
			       bytes[PROCESS_AT] == LUGE_FDR_PROCESS
		       ? bytes
		       : NULL;
}

/* Returns the end of the file if there is none. */
static uint64_t find_opening(struct luge_xray_log *log, uint64_t offset)
{
	while (offset < log->file_bytes && !opening_at(log, offset))
		offset++;
	return offset;
}

static bool is_empty_buffer(struct luge_xray_log *log, uint64_t offset)
{
	const uint8_t *bytes = luge_xray_log_at(log, offset, METADATA_BYTES);

	return bytes && *bytes == LUGE_FDR_EXTENT && !luge_xray_field(bytes + 1, 8);
}

/* Zeros and empty buffers are padding. */
static void pass_between_buffers(struct luge_xray_log *log, uint64_t offset, uint64_t end)
{
	const uint8_t *bytes;

	while (offset < end && (bytes = luge_xray_log_at(log, offset, 1))) {
		bool is_extent = *bytes == LUGE_FDR_EXTENT;

		if (!*bytes) {
			offset++;
		} else if (is_empty_buffer(log, offset)) {
			offset += METADATA_BYTES;
		} else if (is_extent && log->file_bytes - offset < OPENING_BYTES) {
			log->is_cut = true;
			return;
		} else {
			luge_xray_log_skip_damage(log, offset, end);
			return;
		}
	}
}

/* An extent that does not lead to the next buffer may be damaged, and must not swallow any. */
static uint64_t end_of_buffer(struct luge_xray_log *log, uint64_t offset, uint64_t extent)
{
	uint64_t begin = offset + OPENING_BYTES;
	uint64_t end = offset + METADATA_BYTES + LUGE_MIN(extent, log->file_bytes);
	uint64_t next;

	end = LUGE_MAX(begin, end);
	if (end == log->file_bytes || opening_at(log, end))
		return end;
	next = find_opening(log, begin);
	log->is_cut |= end > next && next == log->file_bytes;
	return LUGE_MIN(end, next);
}

/* Returns its end. */
static uint64_t add_buffer(struct fdr_parser *parser, uint64_t offset, const uint8_t *opening)
{
	uint64_t extent = luge_xray_field(opening + 1, 8);
	struct buffer buffer = {
		.begin = offset + OPENING_BYTES,
		.opened_us = luge_xray_field(opening + WALL_CLOCK_AT + 1, 8) * 1000000 +
			     luge_xray_field(opening + WALL_CLOCK_AT + 9, 4),
		.pid = (uint32_t)luge_xray_field(opening + PROCESS_AT + 1, 4),
		.tid = (uint32_t)luge_xray_field(opening + THREAD_AT + 1, 4),
	};
	const uint8_t *first = luge_xray_log_at(parser->log, buffer.begin, METADATA_BYTES);

	if (first && *first == LUGE_FDR_NEW_CPU)
		buffer.first_ticks = luge_xray_field(first + 3, 8);
	buffer.end = end_of_buffer(parser->log, offset, extent);
	*LUGE_PUSH(&parser->buffers) = buffer;
	return buffer.end;
}

static void list_buffers(struct fdr_parser *parser)
{
	struct luge_xray_log *log = parser->log;

	for (uint64_t offset = LUGE_XRAY_HEADER_BYTES; offset < log->file_bytes;) {
		const uint8_t *opening = opening_at(log, offset);
		uint64_t next =
			opening ? add_buffer(parser, offset, opening) : find_opening(log, offset);

		if (!opening)
			pass_between_buffers(log, offset, next);
		offset = next;
	}
}

static int by_age(const void *left, const void *right)
{
	const struct buffer *a = left, *b = right;

	if (a->opened_us != b->opened_us)
		return a->opened_us < b->opened_us ? -1 : 1;
	if (a->first_ticks != b->first_ticks)
		return a->first_ticks < b->first_ticks ? -1 : 1;
	return (a->begin > b->begin) - (a->begin < b->begin);
}

/* Returns NULL if the buffer ends first. */
static const uint8_t *peek(struct fdr_parser *parser, const struct cursor *cursor, size_t bytes)
{
	return cursor->offset + bytes <= cursor->end
		       ? luge_xray_log_at(parser->log, cursor->offset, bytes)
		       : NULL;
}

static void pass_on(struct fdr_parser *parser, const struct cursor *cursor)
{
	parser->error = parser->sink->take(parser->sink, &cursor->record);
}

/* Each of these consumes a record, or returns false if it is not whole and sound. */

static bool read_function(struct fdr_parser *parser, struct cursor *cursor)
{
	const uint8_t *bytes = peek(parser, cursor, FUNCTION_BYTES);
	uint32_t word = bytes ? (uint32_t)luge_xray_field(bytes, 4) : 0;
	struct luge_xray_record *record = &cursor->record;
	unsigned kind = word >> 1 & 7;

	if (!bytes || !(word >> 4) || kind > LUGE_XRAY_ENTRY_WITH_ARGUMENTS || !cursor->has_ticks)
		return false;
	record->kind = kind;
	record->function = word >> 4;
	record->ticks += luge_xray_field(bytes + 4, 4);
	record->argument_count = 0;
	cursor->offset += FUNCTION_BYTES;
	for (; (bytes = peek(parser, cursor, METADATA_BYTES)) && *bytes == LUGE_FDR_ARGUMENT;
	     cursor->offset += METADATA_BYTES)
		luge_xray_add_argument(record, luge_xray_field(bytes + 1, 8));
	pass_on(parser, cursor);
	return true;
}

static bool read_event(struct fdr_parser *parser, struct cursor *cursor, const uint8_t *bytes)
{
	struct luge_xray_record *record = &cursor->record;
	uint64_t size = luge_xray_field(bytes + 1, 4);
	bool is_typed = *bytes == LUGE_FDR_TYPED_EVENT;

	if (cursor->offset + METADATA_BYTES + size > cursor->end || !cursor->has_ticks)
		return false;
	bytes = peek(parser, cursor, METADATA_BYTES + (size_t)LUGE_MIN(size, LUGE_EVENT_MAX_BYTES));
	if (!bytes)
		return false;
	record->kind = is_typed ? LUGE_XRAY_TYPED_EVENT : LUGE_XRAY_CUSTOM_EVENT;
	record->ticks += luge_xray_field(bytes + 5, 4);
	record->event_type = is_typed ? (uint16_t)luge_xray_field(bytes + 9, 2) : 0;
	record->event_bytes = (uint32_t)size;
	record->payload = bytes + METADATA_BYTES;
	cursor->offset += METADATA_BYTES + size;
	pass_on(parser, cursor);
	return true;
}

static bool read_record(struct fdr_parser *parser, struct cursor *cursor)
{
	const uint8_t *bytes = peek(parser, cursor, 1);

	if (!bytes)
		return false;
	if (*bytes % 2 == 0)
		return read_function(parser, cursor);
	cursor->has_typed_event |=
		*bytes == LUGE_FDR_TYPED_EVENT && !parser->log->has_whole_extents;
	bytes = peek(parser, cursor, METADATA_BYTES);
	if (bytes && (*bytes == LUGE_FDR_CUSTOM_EVENT || *bytes == LUGE_FDR_TYPED_EVENT))
		return read_event(parser, cursor, bytes);
	if (!bytes || (*bytes != LUGE_FDR_NEW_CPU && *bytes != LUGE_FDR_NEW_TICKS))
		return false;
	cursor->record.ticks = luge_xray_field(bytes + (*bytes == LUGE_FDR_NEW_CPU ? 3 : 1), 8);
	cursor->has_ticks = true;
	cursor->offset += METADATA_BYTES;
	return true;
}

/*
 * The runtime counts a typed event's payload in the extent, but not its record, and writes only
 * what it has counted. So each such event costs its buffer the last 16 bytes, wherever they begin.
 */
static void read_buffer(struct fdr_parser *parser, const struct buffer *buffer)
{
	struct cursor cursor = {.offset = buffer->begin,
				.end = buffer->end,
				.record = {.pid = buffer->pid, .tid = buffer->tid}};
	bool is_cut = parser->log->is_cut && buffer->end == parser->log->file_bytes;
	bool loses_its_end;

	while (!parser->error && read_record(parser, &cursor))
		continue;
	loses_its_end = is_cut || cursor.has_typed_event;
	if (parser->error || (cursor.offset == cursor.end && !loses_its_end))
		return;
	if (!loses_its_end)
		luge_xray_log_skip_damage(parser->log, cursor.offset, cursor.end);
	parser->has_typed_events |= cursor.has_typed_event;
	cursor.record.kind = LUGE_XRAY_GAP;
	pass_on(parser, &cursor);
}

int luge_xray_read_fdr(struct luge_xray_log *log, struct luge_xray_sink *sink)
{
	struct fdr_parser parser = {.log = log, .sink = sink};

	list_buffers(&parser);
	if (parser.buffers.count)
		qsort(parser.buffers.items, parser.buffers.count, sizeof(struct buffer), by_age);
	for (size_t i = 0; i < parser.buffers.count && !parser.error; i++)
		read_buffer(&parser, &parser.buffers.items[i]);
	if (parser.has_typed_events)
		luge_xray_log_warn(
			log,
			"for each typed event, LLVM's runtime leaves 16 bytes off the end of a buffer, so the records there are missing; luge record keeps them");
	free(parser.buffers.items);
	return parser.error;
}
