#include "trace_writer.h"

#include <stdlib.h>

#include "calls/checkpoint.h"
#include "calls/dates.h"
#include "lib/load/search.h"
#include "lib/util/files.h"
#include "lib/write/chunks.h"
#include "lib/write/metadata.h"
#include "unit.h"

enum {
	PID = 100,
	FUNCTIONS = 26,
};

static void put_functions(struct luge_bytes *content)
{
	char symbols[FUNCTIONS][2] = {0}, path[] = "/program";
	struct luge_tracefile_function functions[FUNCTIONS];
	struct luge_tracefile_names names = {.record = {1, FUNCTIONS}, .functions = functions};
	struct luge_tracefile_module module = {{.first_function = 1, .function_count = FUNCTIONS},
					       path};
	struct luge_tracefile described = {.modules = {&module, 1, 1}, .names = {&names, 1, 1}};
	struct luge_merged_metadata metadata;

	for (unsigned i = 0; i < FUNCTIONS; i++) {
		symbols[i][0] = (char)('a' + i);
		functions[i] = (struct luge_tracefile_function){
			.address = i + 1, .symbol = symbols[i], .flags = LUGE_FUNCTION_SELECTED};
	}
	luge_merged_metadata_init(&metadata);
	luge_merged_metadata_add(&metadata, &described);
	assert_int_equal(luge_merged_metadata_id(&metadata, 1), 1);
	luge_merged_metadata_put(&metadata, content);
	luge_merged_metadata_release(&metadata);
}

void trace_writer_begin(struct trace_writer *writer, enum luge_mode mode)
{
	const struct luge_process_record process = {
		.pid = PID,
		.mode = mode,
		.clock = LUGE_CLOCK_MONOTONIC,
		.start = {TRACE_START_TICKS, TRACE_START_TICKS},
	};

	writer->content = (struct luge_bytes){.allocator = &luge_libc_allocator};
	writer->packer = luge_packer_new();
	writer->index_offset = 0;
	luge_indexer_init(&writer->indexer);
	luge_put_process(&writer->content, &process,
			 &(struct luge_tracefile){
				 .host = "host", .event_milliticks = 1500, .has_waits = true});
	put_functions(&writer->content);
}

static void close_section(struct trace_writer *writer)
{
	struct luge_section_end end =
		luge_indexer_close(&writer->indexer, LUGE_HEADER_BYTES + writer->content.size);

	luge_bytes_put(&writer->content, end.list, end.bytes);
	writer->index_offset = end.index_offset;
}

FILE *trace_writer_finish(struct trace_writer *writer, uint64_t duration_ns)
{
	struct luge_header header = {.ending = LUGE_ENDING_EXIT,
				     .end_ns = TRACE_START_TICKS + duration_ns};
	FILE *file;

	if (luge_indexer_has_remainder(&writer->indexer))
		close_section(writer);
	header.index_offset = writer->index_offset;
	assert_int_equal(luge_temporary_open(&file), 0);
	luge_write_header(&header, writer->content.size, file);
	fwrite(luge_check_bytes(&writer->content), 1, writer->content.size, file);
	assert_int_equal(fflush(file), 0);
	luge_bytes_release(&writer->content);
	free(writer->packer);
	return file;
}

void thread_writer_begin(struct thread_writer *thread, uint32_t serial)
{
	*thread = (struct thread_writer){.record.thread = {serial, PID + serial - 1, "thread"}};
	assert_int_equal(luge_calls_init(&thread->calls, &luge_libc_allocator, NULL), 0);
}

static void put_events(struct trace_writer *writer, const struct luge_events_record *record,
		       const uint8_t *packed, size_t bytes)
{
	const struct luge_chunk *chunk;
	size_t start;

	if (luge_indexer_is_full(&writer->indexer))
		close_section(writer);
	start = writer->content.size;
	luge_put_chunk(&writer->content, LUGE_CHUNK_EVENTS, record, sizeof(*record), packed, bytes);
	chunk = (const void *)(writer->content.data + start);
	luge_indexer_add(&writer->indexer, LUGE_HEADER_BYTES + start, chunk, chunk + 1);
}

void trace_writer_put_slots(struct trace_writer *writer, struct thread_writer *thread,
			    const struct luge_slot *slots, size_t count, enum chunk_form form)
{
	static struct luge_slot all[LUGE_CHUNK_MAX_SLOTS];
	static uint8_t packed[LUGE_PACKED_MAX_BYTES];
	struct luge_events_record *record = &thread->record;
	uint8_t *end;

	record->checkpoint_count = 0;
	if (form != CHUNK_PLAIN && record->sequence) {
		record->checkpoint_count = (uint32_t)luge_calls_checkpoint_count(&thread->calls);
		luge_calls_checkpoint(&thread->calls, all);
	}
	memcpy(all + record->checkpoint_count, slots, count * sizeof(*slots));
	luge_packer_begin(writer->packer);
	luge_packer_add(writer->packer, all, record->checkpoint_count + count);
	thread->entry_count += luge_packer_entry_count(writer->packer);
	end = luge_packer_finish(writer->packer, packed);
	if (form == CHUNK_DATED && record->checkpoint_count)
		end += luge_dates_write(
			&thread->calls,
			thread->entry_count - luge_packer_entry_count(writer->packer), end);
	assert_int_equal(luge_calls_feed(&thread->calls, slots, count), 0);

	record->anchor.ticks = record->anchor.ns =
		LUGE_MAX(thread->calls.last_ticks, TRACE_START_TICKS);
	record->slot_count = (uint32_t)count;
	record->event_count = luge_slots_count_events(slots, count);
	if (form != CHUNK_LOST)
		put_events(writer, record, packed, (size_t)(end - packed));
	record->sequence += count;
	record->events_before += record->event_count;
}

void trace_writer_put_change(struct trace_writer *writer, const struct luge_patch_change *change)
{
	luge_put_chunk(&writer->content, LUGE_CHUNK_PATCH_CHANGE, change, sizeof(*change), "", 0);
}

void load_files(struct luge_recording *recording, FILE *const *files, size_t count)
{
	char **paths = (char **)luge_xcalloc(count, sizeof(*paths));
	struct luge_problem problem;

	for (size_t i = 0; i < count; i++)
		paths[i] = luge_descriptor_path(fileno(files[i]));
	assert_that(!luge_recording_load(recording, paths, count, NULL, &problem), "%s",
		    problem.text);
	for (size_t i = 0; i < count; i++)
		free(paths[i]);
	free((void *)paths);
}
