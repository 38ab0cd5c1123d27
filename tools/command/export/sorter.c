#include "command/export/sorter.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/files.h"

enum {
	BATCH_RECORDS = 256 * 1024
};

/* A sorted batch in the temporary file, and the part of it that is in memory. */
struct run {
	uint64_t unread, end; /* in records, from the file's start */
	struct luge_timed_record *buffer;
	size_t next, buffered;
};

struct merge {
	FILE *spill;
	size_t buffer_records;
	struct run *heap; /* the run with the earliest record is first */
	size_t count;
};

static _Noreturn void fail_to_spill(void)
{
	luge_fail(LUGE_EXIT_FAILURE,
		  "cannot sort in a temporary file in %s: %s; set TMPDIR to a folder with room",
		  luge_temporary_folder(), strerror(errno));
}

static int compare(const void *left, const void *right)
{
	const struct luge_timed_record *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns < b->ns ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void sort_batch(struct luge_sorter *sorter)
{
	if (sorter->batch.count)
		qsort(sorter->batch.items, sorter->batch.count, sizeof(*sorter->batch.items),
		      compare);
}

static void spill_batch(struct luge_sorter *sorter)
{
	if (!sorter->spill && luge_temporary_open(&sorter->spill) < 0)
		fail_to_spill();
	sort_batch(sorter);
	if (fwrite(sorter->batch.items, sizeof(*sorter->batch.items), sorter->batch.count,
		   sorter->spill) != sorter->batch.count ||
	    fflush(sorter->spill))
		fail_to_spill();
	sorter->batch.count = 0;
}

void luge_sorter_add(struct luge_sorter *sorter, struct luge_timed_record record)
{
	if (sorter->batch.count == BATCH_RECORDS)
		spill_batch(sorter);
	record.arrival = sorter->count++;
	*LUGE_PUSH(&sorter->batch) = record;
}

/* Returns false at the run's end. */
static bool refill(const struct merge *merge, struct run *run)
{
	size_t count = LUGE_MIN(merge->buffer_records, run->end - run->unread);

	if (fseeko(merge->spill, (off_t)(run->unread * sizeof(*run->buffer)), SEEK_SET) ||
	    fread(run->buffer, sizeof(*run->buffer), count, merge->spill) != count)
		fail_to_spill();
	run->unread += count;
	run->next = 0;
	run->buffered = count;
	return count;
}

static bool is_earlier(const struct run *a, const struct run *b)
{
	return compare(&a->buffer[a->next], &b->buffer[b->next]) < 0;
}

static void sift_down(struct merge *merge, size_t at)
{
	struct run *heap = merge->heap;
	struct run sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
		if (child + 1 < merge->count && is_earlier(&heap[child + 1], &heap[child]))
			child++;
		if (!is_earlier(&heap[child], &sinking))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

/* The runs divide the batch's memory between them. */
static struct merge begin_merge(struct luge_sorter *sorter)
{
	size_t count = (sorter->count - 1) / BATCH_RECORDS + 1;
	struct merge merge = {.spill = sorter->spill,
			      .buffer_records = LUGE_MAX(BATCH_RECORDS / count, 1),
			      .heap = luge_xcalloc(count, sizeof(*merge.heap)),
			      .count = count};

	LUGE_RESERVE(&sorter->batch, count * merge.buffer_records);
	for (size_t i = count; i--;) {
		merge.heap[i] = (struct run){
			.unread = i * BATCH_RECORDS,
			.end = LUGE_MIN((i + 1) * BATCH_RECORDS, sorter->count),
			.buffer = &sorter->batch.items[i * merge.buffer_records],
		};
		refill(&merge, &merge.heap[i]);
		sift_down(&merge, i);
	}
	return merge;
}

void luge_sorter_drain(struct luge_sorter *sorter,
		       void (*write)(void *context, const struct luge_timed_record *record),
		       void *context)
{
	if (sorter->spill) {
		struct merge merge;

		spill_batch(sorter);
		for (merge = begin_merge(sorter); merge.count; sift_down(&merge, 0)) {
			struct run *first = merge.heap;

			write(context, &first->buffer[first->next++]);
			if (first->next == first->buffered && !refill(&merge, first))
				*first = merge.heap[--merge.count];
		}
		free(merge.heap);
		fclose(sorter->spill);
	} else {
		sort_batch(sorter);
		for (size_t i = 0; i < sorter->batch.count; i++)
			write(context, &sorter->batch.items[i]);
	}
	free(sorter->batch.items);
	*sorter = (struct luge_sorter){0};
}
