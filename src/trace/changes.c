#include "trace/changes.h"

#include <errno.h>
#include <string.h>

#include "clock/clock.h"
#include "format/change_log.h"
#include "format/chunk.h"
#include "os/heap.h"
#include "os/lock.h"
#include "queue/sample.h"
#include "trace/trace.h"

enum {
	PAGE_RECORDS = 80, /* a page is just under 2 KiB */
	/* Once there are twice this many records, the older half goes into the summary. */
	KEPT_RECORDS = 100 * PAGE_RECORDS,
	/* A bounded file stores this many changes as chunks, so most runs need no mapped log. */
	CHUNK_RECORDS = 64,
};

struct luge_change_page {
	struct luge_change_page *_Atomic next;
	uint64_t first_number;
	bool was_off; /* recording was off before the page's first record */
	struct luge_patch_change records[PAGE_RECORDS];
};

static struct luge_lock lock;
/* Set after the record and its page, so that cursors need no lock. */
static _Atomic uint64_t record_count;
static _Atomic uint64_t forgotten_count;
/* A child of _Fork() or clone() that finds this set has inherited a half-made change. */
static atomic_bool is_changing;

static struct {
	struct luge_heap heap;
	struct luge_change_summary summary;
	struct luge_change_page *first;
	struct luge_change_page *last;
	uint64_t last_ticks;
	bool is_off;
	/* The summary and the records, coded as a log, after room for a chunk's header. */
	struct luge_bytes coded;
	bool is_bounded;
	struct luge_mapped file_log;
} changes;

static void begin_change(void)
{
	luge_lock_acquire(&lock);
	is_changing = true;
}

static void end_change(int error)
{
	is_changing = false;
	luge_lock_release(&lock);
	if (error || changes.coded.failed)
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
}

static const struct luge_patch_change *record_in(const struct luge_change_page *page,
						 uint64_t number)
{
	return &page->records[number - page->first_number];
}

const struct luge_patch_change *luge_changes_at(struct luge_change_cursor *cursor)
{
	if (cursor->number == record_count)
		return NULL;
	if (cursor->number == cursor->page->first_number + PAGE_RECORDS)
		cursor->page = cursor->page->next;
	return record_in(cursor->page, cursor->number);
}

static struct luge_change_cursor start_of(const struct luge_change_page *page)
{
	return (struct luge_change_cursor){page, page->first_number};
}

static void code_all(void)
{
	struct luge_change_cursor cursor = start_of(changes.first);
	uint64_t ticks = changes.summary.last_ticks;

	changes.coded.size = 0;
	luge_bytes_extend(&changes.coded, sizeof(struct luge_chunk));
	luge_change_summary_write(&changes.summary, &changes.coded);
	for (const struct luge_patch_change *record; (record = luge_changes_at(&cursor));
	     cursor.number++) {
		luge_patch_change_write(record, ticks, &changes.coded);
		ticks = record->ticks;
	}
}

/*
 * The first `kept_bytes` of the log are unchanged since the last commit. If the log moves to a new
 * chunk, the old chunk stays valid until the new one is committed.
 */
static void commit_to_file(size_t kept_bytes)
{
	const uint8_t *log = changes.coded.data + sizeof(struct luge_chunk);
	size_t bytes = changes.coded.size - sizeof(struct luge_chunk);
	struct luge_mapped *mapped = &changes.file_log;
	_Atomic uint64_t *commit;
	unsigned area;

	if (bytes > mapped->record.content_bytes / 2) {
		size_t area_bytes = (size_t)luge_power_of_two(2 * bytes);

		luge_trace_unmap(mapped);
		if (luge_trace_add_mapped(LUGE_CHUNK_CHANGE_LOG, 2 * area_bytes, mapped) < 0) {
			luge_trace_unmap(mapped);
			return;
		}
		kept_bytes = 0;
	}
	commit = mapped->pages;
	area = luge_change_log_area(*commit) ^ !kept_bytes;
	memcpy((char *)luge_mapped_content(mapped) + area * (mapped->record.content_bytes / 2) +
		       kept_bytes,
	       log + kept_bytes, bytes - kept_bytes);
	atomic_store_explicit(commit, luge_change_log_commit(log, bytes, area),
			      memory_order_release);
}

static void append_chunk(const struct luge_patch_change *record)
{
	struct {
		struct luge_chunk chunk;
		struct luge_patch_change record;
	} added = {.record = *record};

	luge_chunk_seal(&added.chunk, LUGE_CHUNK_PATCH_CHANGE, sizeof(added.record), 0);
	luge_trace_append(&added.chunk);
}

static int add_page(void)
{
	struct luge_change_page *page = luge_allocate(&changes.heap.allocator, sizeof(*page));

	if (!page)
		return -ENOMEM;
	page->first_number = record_count;
	page->was_off = changes.is_off;
	if (changes.last)
		changes.last->next = page;
	else
		changes.first = page;
	changes.last = page;
	return 0;
}

static int add(struct luge_patch_change record)
{
	size_t coded_bytes = changes.coded.size;

	if (!changes.last ||
	    (record_count == changes.last->first_number + PAGE_RECORDS && add_page() < 0))
		return -ENOMEM;
	changes.last->records[record_count - changes.last->first_number] = record;
	luge_patch_change_write(&record, changes.last_ticks, &changes.coded);
	changes.last_ticks = record.ticks;
	if (record.reason == LUGE_CHANGE_OFF || record.reason == LUGE_CHANGE_ON)
		changes.is_off = record.reason == LUGE_CHANGE_OFF;
	/* A record must be in the file before any journal can count it as passed. */
	if (!changes.is_bounded || record_count < CHUNK_RECORDS)
		append_chunk(&record);
	else if (!changes.coded.failed)
		commit_to_file(coded_bytes - sizeof(struct luge_chunk));
	record_count++;
	return 0;
}

void luge_changes_add(enum luge_change_reason reason, uint32_t first_function,
		      uint32_t function_count)
{
	begin_change();
	end_change(add((struct luge_patch_change){luge_sample_take(luge_clock_ticks),
						  first_function, function_count, reason, 0}));
}

/* Moves the records of the first page into the summary, and frees it. */
static int summarise_first_page(void)
{
	struct luge_change_page *page = changes.first;
	uint64_t end = LUGE_MIN(page->first_number + PAGE_RECORDS, record_count);

	for (uint64_t number = changes.summary.record_count; number < end; number++) {
		if (luge_change_summary_add(&changes.summary, record_in(page, number)) < 0)
			return -ENOMEM;
	}
	changes.first = page->next;
	luge_release(&changes.heap.allocator, page, sizeof(*page));
	return 0;
}

uint64_t luge_changes_outdated(void)
{
	uint64_t forgotten = forgotten_count;
	uint64_t count = record_count;

	return count - forgotten < UINT64_C(2) * KEPT_RECORDS
		       ? 0
		       : (count - KEPT_RECORDS) / PAGE_RECORDS * PAGE_RECORDS;
}

void luge_changes_forget(uint64_t count)
{
	int error = 0;

	begin_change();
	while (!error && changes.first->first_number < count)
		error = summarise_first_page();
	forgotten_count = count;
	if (!error)
		code_all();
	if (!error && changes.is_bounded && !changes.coded.failed)
		commit_to_file(0);
	end_change(error);
}

static int add_disabled_of(const struct luge_change_summary *parent, uint64_t ticks)
{
	int error = 0;

	for (uint32_t first = 0, end = 1; first < parent->disabled_count && !error; first = end++) {
		uint32_t reason = parent->disabled[first].reason;

		while (end < parent->disabled_count && parent->disabled[end].reason == reason)
			end++;
		if (reason)
			error = add(
				(struct luge_patch_change){ticks, first, end - first, reason, 0});
	}
	return error;
}

void luge_changes_begin(uint64_t start_ticks, bool is_off, bool is_bounded)
{
	struct luge_change_summary parent;
	int error = 0;

	if (is_changing || !changes.summary.allocator) {
		memset(&changes, 0, sizeof(changes));
		changes.summary.allocator = changes.coded.allocator = luge_heap_init(&changes.heap);
	}
	lock = (struct luge_lock){0};
	begin_change();
	while (!error && changes.first)
		error = summarise_first_page();
	parent = changes.summary;
	changes.summary = (struct luge_change_summary){.allocator = parent.allocator};
	changes.first = changes.last = NULL;
	changes.last_ticks = record_count = forgotten_count = 0;
	changes.is_off = false;
	changes.is_bounded = is_bounded;
	luge_trace_unmap(&changes.file_log);

	error = error ? error : add_page();
	if (!error)
		code_all();
	if (!error && is_off)
		error = add((struct luge_patch_change){start_ticks, .reason = LUGE_CHANGE_OFF});
	error = error ? error : add_disabled_of(&parent, start_ticks);
	luge_change_summary_release(&parent);
	end_change(error);
}

struct luge_change_cursor luge_changes_recent(void)
{
	struct luge_change_cursor cursor;

	luge_lock_acquire(&lock);
	cursor = start_of(changes.last);
	luge_lock_release(&lock);
	return cursor;
}

bool luge_changes_were_off(const struct luge_change_cursor *cursor)
{
	return cursor->page->was_off;
}

int luge_changes_copy(void (*take)(const struct luge_chunk *chunk, void *context), void *context)
{
	struct luge_chunk *chunk;
	size_t bytes;
	int error;

	luge_lock_acquire(&lock);
	chunk = (void *)changes.coded.data;
	bytes = changes.coded.size - sizeof(*chunk);
	error = changes.coded.failed || bytes > LUGE_PAYLOAD_MAX_BYTES ? -ENOMEM : 0;
	if (!error && record_count) {
		luge_chunk_seal(chunk, LUGE_CHUNK_CHANGE_LOG_COPY, bytes, 0);
		take(chunk, context);
	}
	luge_lock_release(&lock);
	return error;
}
