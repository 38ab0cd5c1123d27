/* Basic mode: records of one size, in batches that each thread appends as it fills them. */
#include "lib/import/basic.h"

#include <stdlib.h>

struct basic_thread {
	union luge_xray_basic latest;
	bool is_repeating;
};

struct basic_parser {
	struct luge_xray_log *log;
	bool has_forks;
	LUGE_ARRAY(struct basic_thread) threads;
	struct luge_map thread_numbers; /* from pid and tid to the index plus one */
	uint32_t previous_number;
};

static bool read_stored(struct luge_xray_log *log, uint64_t offset, union luge_xray_basic *stored)
{
	const uint8_t *bytes = luge_xray_log_at(log, offset, sizeof(*stored));

	if (bytes)
		memcpy(stored, bytes, sizeof(*stored));
	return bytes;
}

static bool is_function(const union luge_xray_basic *stored)
{
	return stored->type == LUGE_XRAY_BASIC_FUNCTION && stored->function &&
	       stored->kind <= LUGE_XRAY_ENTRY_WITH_ARGUMENTS;
}

static uint32_t *number_of(struct basic_parser *parser, const union luge_xray_basic *stored)
{
	return luge_check_alloc(luge_map_insert(&parser->thread_numbers,
						(uint64_t)stored->pid << 32 | stored->tid));
}

/* The first pass. It sets each thread's `latest` to the time of its first record. */
static void list_threads(struct basic_parser *parser)
{
	union luge_xray_basic stored;

	for (uint64_t offset = LUGE_XRAY_HEADER_BYTES; read_stored(parser->log, offset, &stored);
	     offset += sizeof(stored)) {
		if (!is_function(&stored) || *number_of(parser, &stored))
			continue;
		*number_of(parser, &stored) = 1;
		stored.function = 0;
		*LUGE_PUSH(&parser->threads) = (struct basic_thread){.latest = stored};
		parser->has_forks |= stored.pid != parser->threads.items[0].latest.pid;
	}
}

static int by_start(const void *left, const void *right)
{
	const union luge_xray_basic *a = &((const struct basic_thread *)left)->latest;
	const union luge_xray_basic *b = &((const struct basic_thread *)right)->latest;

	if (a->ticks != b->ticks)
		return a->ticks < b->ticks ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

/* A thread that logs little is written only as it ends, so the main one often comes last. */
static int announce_threads(struct basic_parser *parser, struct luge_xray_sink *sink)
{
	int error = 0;

	list_threads(parser);
	if (parser->threads.count)
		qsort(parser->threads.items, parser->threads.count, sizeof(struct basic_thread),
		      by_start);
	for (uint32_t i = 0; i < parser->threads.count && !error; i++) {
		const union luge_xray_basic *first = &parser->threads.items[i].latest;

		*number_of(parser, first) = i + 1;
		error = sink->take(sink, &(struct luge_xray_record){.kind = LUGE_XRAY_THREAD,
								    .pid = first->pid,
								    .tid = first->tid});
	}
	return error;
}

/*
 * A forked child inherits its parent's unwritten batch, and both write it. The later copy shows as
 * the thread's time going back, or if it is one record, as that record opening another batch.
 */
static bool is_copy(struct basic_parser *parser, const union luge_xray_basic *stored)
{
	uint32_t number = *number_of(parser, stored);
	struct basic_thread *thread;
	int64_t step;

	/* A new thread is from a log that has changed since the first pass. */
	if (!number || !parser->has_forks)
		return false;
	thread = &parser->threads.items[number - 1];
	step = (int64_t)(stored->ticks - thread->latest.ticks);
	if (step || (number != parser->previous_number && stored->kind == thread->latest.kind &&
		     stored->function == thread->latest.function))
		thread->is_repeating = step <= 0;
	parser->previous_number = number;
	if (!thread->is_repeating)
		thread->latest = *stored;
	return thread->is_repeating;
}

static void read_arguments(struct luge_xray_log *log, uint64_t offset,
			   struct luge_xray_record *entry)
{
	for (union luge_xray_basic stored;
	     read_stored(log, offset, &stored) && stored.type == LUGE_XRAY_BASIC_ARGUMENT &&
	     stored.argument.function == entry->function && stored.argument.tid == entry->tid &&
	     stored.argument.pid == entry->pid;
	     offset += sizeof(stored))
		luge_xray_add_argument(entry, stored.argument.value);
}

int luge_xray_read_basic(struct luge_xray_log *log, struct luge_xray_sink *sink)
{
	struct basic_parser parser = {.log = log, .thread_numbers.allocator = &luge_libc_allocator};
	int error = announce_threads(&parser, sink);
	union luge_xray_basic stored;

	for (uint64_t offset = LUGE_XRAY_HEADER_BYTES; !error && read_stored(log, offset, &stored);
	     offset += sizeof(stored)) {
		struct luge_xray_record record = {.pid = stored.pid,
						  .tid = stored.tid,
						  .function = stored.function,
						  .ticks = stored.ticks};

		/*
		 * An argument was read with its entry, or the entry was too deep for the runtime to
		 * log.
		 */
		if (stored.type == LUGE_XRAY_BASIC_ARGUMENT)
			continue;
		if (!is_function(&stored)) {
			luge_xray_log_skip_damage(log, offset, offset + sizeof(stored));
		} else if (!is_copy(&parser, &stored)) {
			record.kind = stored.kind;
			if (record.kind == LUGE_XRAY_ENTRY_WITH_ARGUMENTS)
				read_arguments(log, offset + sizeof(stored), &record);
			error = sink->take(sink, &record);
		}
	}
	log->is_cut |= log->file_bytes % sizeof(stored) != 0;
	free(parser.threads.items);
	luge_map_release(&parser.thread_numbers);
	return error;
}
