#include "calls/journal.h"

#include <errno.h>
#include <string.h>

#include "calls/open_calls.h"
#include "format/chunk.h"

struct entry_head {
	uint32_t bytes; /* the size of what follows */
	uint32_t checksum;
};

/* Added to a path's function id if its waits follow. */
#define PATH_HAS_WAITS LUGE_FUNCTION_ID_LIMIT

/* The numbers that every entry begins with. */
#define STATE_FIELDS(profile, progress)                                                  \
	{&(profile)->max_paths,     &(profile)->paused_ticks,   &(profile)->event_count, \
	 &(profile)->thread_count,  &(progress)->thread_serial, &(progress)->sequence,   \
	 &(progress)->change_count, &(progress)->last_ticks,    &(progress)->is_off,     \
	 &(progress)->in_pause,     &(progress)->latest_serial}

/*
 * Writes a varint, and may spoil the byte after it. Most numbers take one byte or two, and a branch
 * between those would be mispredicted.
 */
static LUGE_ALWAYS_INLINE uint8_t *put_number(uint8_t *at, uint64_t number)
{
	unsigned has_two = number > 0x7f;

	if (number >> 14)
		return luge_varint_write(at, number);
	at[0] = (uint8_t)(number | has_two << 7);
	at[1] = (uint8_t)(number >> 7);
	return at + 1 + has_two;
}

static LUGE_ALWAYS_INLINE void put_numbers(struct luge_bytes *out, const uint64_t *numbers,
					   size_t count)
{
	size_t most_bytes = count * LUGE_VARINT_MAX_BYTES;
	uint8_t *at = out->capacity - out->size > most_bytes ? out->data + out->size
							     : luge_bytes_extend(out, most_bytes);

	if (!at)
		return;
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		at = put_number(at, numbers[i]);
	out->size = (size_t)(at - out->data);
}

#define PUT(out, ...)                                     \
	put_numbers(out, (const uint64_t[]){__VA_ARGS__}, \
		    sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* The list of changed paths is newest first. Reverse it, since a reader needs parents first. */
static uint32_t reverse_changes(struct luge_profile *profile)
{
	uint32_t reversed = LUGE_NO_CHANGE;

	while (profile->changed_paths != LUGE_NO_CHANGE) {
		uint32_t index = profile->changed_paths;

		profile->changed_paths = profile->paths[index].next_changed;
		profile->paths[index].next_changed = reversed;
		reversed = index;
	}
	return reversed;
}

static void write_path(const struct luge_profile *profile, uint32_t index, struct luge_bytes *out)
{
	const struct luge_path *path = &profile->paths[index];
	bool has_waits = luge_wait_ns(path->self_wait);

	PUT(out, index, path->parent, path->function + (has_waits ? PATH_HAS_WAITS : 0),
	    path->calls, path->total_ticks, path->min_ticks + 1, path->max_ticks);
	if (has_waits)
		PUT(out, path->self_wait.runnable_ns, path->self_wait.blocked_ns);
}

static void write_paths(struct luge_profile *profile, bool whole, struct luge_bytes *out)
{
	for (uint32_t index = reverse_changes(profile), next; index != LUGE_NO_CHANGE;
	     index = next) {
		next = profile->paths[index].next_changed;
		profile->paths[index].next_changed = 0;
		if (!whole)
			write_path(profile, index, out);
	}
	for (uint32_t index = LUGE_PATH_FIRST; whole && index < profile->path_count; index++)
		write_path(profile, index, out);
	PUT(out, 0);
}

static void write_buckets(struct luge_histograms *histograms, bool whole, struct luge_bytes *out)
{
	struct luge_bucket bucket;

	if (whole)
		luge_histograms_change_all(histograms);
	for (size_t cursor = 0; luge_histograms_take_changed(histograms, &cursor, &bucket);) {
		if (bucket.count)
			PUT(out, bucket.count, bucket.function, bucket.number);
	}
	PUT(out, 0);
}

/* A path gets new marks only a few times in its life, so the search is rare. */
static void write_marks(struct luge_profile *profile, bool whole, struct luge_bytes *out)
{
	for (size_t index = profile->path_count; (whole || profile->new_mark_count) && index--;) {
		struct luge_path *path = &profile->paths[index];
		struct luge_slot slot = {.value = index,
					 .tag = luge_slot_word(LUGE_JOURNAL_MARKS, path->marks)};

		if (whole ? path->marks : path->has_new_marks)
			luge_bytes_put(out, &slot, sizeof(slot));
		profile->new_mark_count -= path->has_new_marks;
		path->has_new_marks = false;
	}
}

void luge_journal_write(struct luge_profiler *profiler, bool whole, struct luge_bytes *out)
{
	const uint64_t *fields[] = STATE_FIELDS(&profiler->profile, &profiler->progress);
	size_t start = out->size;
	struct entry_head head = {0};

	luge_bytes_put(out, &head, sizeof(head));
	for (size_t i = 0; i < LUGE_COUNT_OF(fields); i++)
		PUT(out, *fields[i]);
	write_paths(&profiler->profile, whole, out);
	write_buckets(&profiler->profile.histograms, whole, out);
	write_marks(&profiler->profile, whole, out);
	if (profiler->progress.thread_serial)
		luge_open_calls_write(profiler, whole, out);
	if (out->failed)
		return;
	head.bytes = (uint32_t)(out->size - start - sizeof(head));
	head.checksum = luge_checksum(out->data + start + sizeof(head), head.bytes);
	memcpy(out->data + start, &head, sizeof(head));
}

static int read_paths(struct luge_profile *profile, struct luge_input *input)
{
	for (uint64_t index; (index = luge_input_varint(input));) {
		uint64_t parent = luge_input_varint(input);
		uint64_t function = luge_input_varint(input);
		bool has_waits = function >= PATH_HAS_WAITS;
		struct luge_path *path;
		uint32_t found;

		function -= has_waits ? PATH_HAS_WAITS : 0;
		if (parent >= profile->path_count || function >= LUGE_FUNCTION_ID_LIMIT)
			return -EBADMSG;
		found = luge_profile_add_path(profile, (uint32_t)parent, (uint32_t)function);
		if (found != index)
			return found ? -EBADMSG : -ENOMEM;
		path = &profile->paths[found];
		path->calls = luge_input_varint(input);
		path->total_ticks = luge_input_varint(input);
		path->min_ticks = luge_input_varint(input) - 1;
		path->max_ticks = luge_input_varint(input);
		path->self_wait.runnable_ns = has_waits ? luge_input_varint(input) : 0;
		path->self_wait.blocked_ns = has_waits ? luge_input_varint(input) : 0;
	}
	return 0;
}

static size_t count_buckets(struct luge_input input)
{
	size_t count = 0;

	for (; luge_input_varint(&input); count++) {
		luge_input_varint(&input);
		luge_input_varint(&input);
	}
	return count;
}

static int read_buckets(struct luge_profile *profile, struct luge_input *input)
{
	if (luge_histograms_reserve(&profile->histograms,
				    profile->histograms.count + count_buckets(*input)) < 0)
		return -ENOMEM;
	for (uint64_t count; (count = luge_input_varint(input));) {
		uint64_t function = luge_input_varint(input);
		uint64_t number = luge_input_varint(input);

		if (function >= LUGE_FUNCTION_ID_LIMIT || number >= LUGE_HISTOGRAM_BUCKETS)
			return -EBADMSG;
		if (luge_histograms_set(
			    &profile->histograms,
			    (struct luge_bucket){(uint32_t)function, (uint32_t)number, count}) < 0)
			return -ENOMEM;
	}
	return 0;
}

static void read_marks(struct luge_profile *profile, struct luge_input *input)
{
	for (struct luge_slot slot; input->size >= sizeof(slot);) {
		memcpy(&slot, input->data, sizeof(slot));
		if (luge_slot_kind(&slot) != LUGE_JOURNAL_MARKS)
			return;
		luge_input_take(input, sizeof(slot));
		if (slot.value < profile->path_count)
			profile->paths[slot.value].marks = (uint8_t)luge_slot_function(&slot);
	}
}

/* Reads the fixed parts of an entry, and leaves its open calls unread. */
static int read_entry(struct luge_profile *profile, struct luge_profiler_progress *progress,
		      struct luge_input *entry)
{
	uint64_t *fields[] = STATE_FIELDS(profile, progress);
	int error;

	for (size_t i = 0; i < LUGE_COUNT_OF(fields); i++)
		*fields[i] = luge_input_varint(entry);
	error = read_paths(profile, entry);
	if (!error)
		error = read_buckets(profile, entry);
	if (!error)
		read_marks(profile, entry);
	return !error && entry->failed ? -EBADMSG : error;
}

static int resume(struct luge_profiler *profiler, const struct luge_profiler_progress *progress,
		  const struct luge_open_calls *open)
{
	struct luge_bytes slots = {.allocator = profiler->profile.tree.allocator};
	int error = -ENOMEM;

	luge_open_calls_gather(open, &slots);
	if (!slots.failed)
		error = luge_profiler_resume(profiler, progress, (const void *)slots.data,
					     slots.size / sizeof(struct luge_slot));
	luge_bytes_release(&slots);
	return error;
}

int luge_journal_read(struct luge_profiler *profiler, const void *journal, size_t bytes)
{
	struct luge_input input = {.data = journal, .size = bytes};
	struct luge_profiler_progress progress = {0};
	struct luge_open_calls open;
	int error = 0;

	luge_open_calls_init(&open, profiler->profile.tree.allocator);
	while (input.size && !error) {
		uint64_t serial = progress.thread_serial;
		struct entry_head head;
		struct luge_input entry;

		luge_input_copy(&input, &head, sizeof(head));
		entry = (struct luge_input){.data = luge_input_take(&input, head.bytes),
					    .size = head.bytes};
		if (input.failed || !entry.data ||
		    head.checksum != luge_checksum(entry.data, entry.size))
			error = -EBADMSG;
		else
			error = read_entry(&profiler->profile, &progress, &entry);
		if (progress.thread_serial != serial)
			luge_open_calls_release(&open);
		if (!error)
			error = luge_open_calls_read(&open, entry);
	}
	if (error != -ENOMEM && resume(profiler, &progress, &open) < 0)
		error = -ENOMEM;
	luge_open_calls_release(&open);
	return error;
}
