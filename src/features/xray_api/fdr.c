/* XRay's FDR log: a header, and a fixed number of buffers, each with records of one thread. */
#include "features/xray_api/fdr.h"

#include "clock/clock.h"
#include "features/xray_api/objects.h"
#include "os/address_space.h"
#include "record/process.h"

#define FUNCTION_ID_LIMIT (UINT32_C(1) << 28)

enum {
	/* The extent, the thread, the wall clock, the process and the processor. */
	OPENING_BYTES = 5 * LUGE_FDR_METADATA_BYTES,
};

struct buffer {
	uint8_t *data;
	size_t used_bytes;
	uint32_t serial;      /* of its thread */
	uint64_t ticks;       /* of its latest record */
	size_t plain_entries; /* how many of its last records are those, and can be taken back */
	size_t missing_bytes; /* of the payload that it ends with */
	size_t skipped_bytes; /* of text that comes before that payload */
	struct luge_slot argument; /* the latest, which belongs to an entry that may be to come */
};

static struct {
	struct luge_allocator *allocator;
	uint8_t *memory;
	struct buffer *buffers; /* those in use, in the order in which they were opened */
	size_t count;
	size_t most;
	size_t buffer_bytes;
	uint64_t threshold_ticks;
	struct luge_anchor anchor;
} fdr;

static uint64_t ticks_per_second(void)
{
	return luge_clock_ticks_in(LUGE_NS_PER_SECOND);
}

static bool begin(const struct luge_xray_options *options, struct luge_allocator *allocator)
{
	uint64_t bytes = options->buffer_bytes * options->buffer_count;

	fdr = (__typeof__(fdr)){.allocator = allocator,
				.buffer_bytes = (size_t)options->buffer_bytes,
				.threshold_ticks = luge_clock_ticks_in(options->threshold_ns),
				.anchor = luge_clock_anchor()};
	if (!bytes || options->buffer_bytes <= OPENING_BYTES)
		return true;
	if (bytes <= SIZE_MAX / 2)
		fdr.memory = luge_address_space_map((size_t)bytes, LUGE_PRIORITY_GROWTH);
	fdr.most = fdr.memory ? (size_t)options->buffer_count : 0;
	if (fdr.most)
		fdr.buffers = luge_allocate(allocator, fdr.most * sizeof(*fdr.buffers));
	return fdr.buffers;
}

static void put(struct buffer *buffer, const void *data, size_t bytes)
{
	memcpy(buffer->data + buffer->used_bytes, data, bytes);
	buffer->used_bytes += bytes;
}

/* Its fields are the first bytes of one number, and then all of another. */
static void put_metadata(struct buffer *buffer, enum luge_fdr_metadata type, uint64_t first,
			 size_t first_bytes, uint64_t second)
{
	uint8_t record[LUGE_FDR_METADATA_BYTES + sizeof(second)] = {(uint8_t)type};

	memcpy(mempcpy(record + 1, &first, first_bytes), &second, sizeof(second));
	put(buffer, record, LUGE_FDR_METADATA_BYTES);
	buffer->plain_entries = 0;
}

static void put_opening(struct buffer *buffer, uint32_t tid)
{
	uint64_t ns = fdr.anchor.ns +
		      luge_scale(buffer->ticks - LUGE_MIN(buffer->ticks, fdr.anchor.ticks),
				 LUGE_NS_PER_SECOND, ticks_per_second());

	put_metadata(buffer, LUGE_FDR_EXTENT, 0, 0, 0);
	put_metadata(buffer, LUGE_FDR_NEW_BUFFER, 0, 0, tid);
	put_metadata(buffer, LUGE_FDR_WALL_CLOCK, ns / LUGE_NS_PER_SECOND, sizeof(uint64_t),
		     ns % LUGE_NS_PER_SECOND / 1000);
	put_metadata(buffer, LUGE_FDR_PROCESS, 0, 0, luge_process_id());
	put_metadata(buffer, LUGE_FDR_NEW_CPU, 0, sizeof(uint16_t), buffer->ticks);
}

/* Threads are drained out of turn, so the oldest is the one whose records end first. */
static uint8_t *take_oldest(void)
{
	struct buffer *oldest = fdr.buffers, *end = fdr.buffers + fdr.count--;
	uint8_t *data;

	for (struct buffer *buffer = fdr.buffers; buffer < end; buffer++)
		oldest = buffer->ticks < oldest->ticks ? buffer : oldest;
	data = oldest->data;
	memmove(oldest, oldest + 1, (size_t)(end - oldest - 1) * sizeof(*oldest));
	return data;
}

/* A thread's slots on their way into the log. */
struct writer {
	const struct luge_thread_record *thread;
	struct buffer *buffer; /* its latest, or NULL */
	struct luge_slot argument;
	uint64_t now_ticks;
};

/* Finds room for a record at this time, and gives its step in time. Returns false if none fits. */
static bool make_room(struct writer *writer, size_t bytes, const struct luge_slot *slot,
		      uint32_t *step)
{
	uint64_t ticks = luge_slot_whole_ticks(slot, writer->now_ticks);
	struct buffer *buffer = writer->buffer;
	bool is_far;

	if (bytes > fdr.buffer_bytes - OPENING_BYTES)
		return false;
	ticks = LUGE_MAX(ticks, buffer ? buffer->ticks : 0);
	is_far = buffer && ticks - buffer->ticks > INT32_MAX;
	if (!buffer || buffer->used_bytes + bytes + (is_far ? LUGE_FDR_METADATA_BYTES : 0) >
			       fdr.buffer_bytes) {
		uint8_t *data = fdr.count < fdr.most ? fdr.memory + fdr.count * fdr.buffer_bytes
						     : take_oldest();

		buffer = writer->buffer = &fdr.buffers[fdr.count++];
		*buffer = (struct buffer){
			.data = data, .serial = writer->thread->serial, .ticks = ticks};
		put_opening(buffer, writer->thread->tid);
	} else if (is_far) {
		put_metadata(buffer, LUGE_FDR_NEW_TICKS, 0, 0, ticks);
		buffer->ticks = ticks;
	}
	*step = (uint32_t)(ticks - buffer->ticks);
	buffer->ticks = ticks;
	return true;
}

static uint32_t function_word(uint32_t id, enum luge_sled_kind kind)
{
	return id << 4 | kind << 1;
}

/* Takes back the entry of a call that is under the threshold, if nothing is left inside it. */
static bool take_back(struct buffer *buffer, uint32_t id, const struct luge_slot *exit)
{
	uint32_t entry[2];

	if (!buffer || !buffer->plain_entries || !fdr.threshold_ticks ||
	    luge_ticks_since(luge_slot_ticks(exit), buffer->ticks) >= (int64_t)fdr.threshold_ticks)
		return false;
	memcpy(entry, buffer->data + buffer->used_bytes - sizeof(entry), sizeof(entry));
	if (entry[0] != function_word(id, LUGE_SLED_ENTRY))
		return false;
	buffer->used_bytes -= sizeof(entry);
	buffer->ticks -= entry[1];
	buffer->plain_entries--;
	return true;
}

static enum luge_sled_kind kind_of(const struct writer *writer, const struct luge_slot *slot)
{
	if (luge_slot_kind(slot) != LUGE_SLOT_ENTRY)
		return luge_slot_kind(slot) == LUGE_SLOT_EXIT ? LUGE_SLED_EXIT : LUGE_SLED_TAIL;
	return writer->argument.tag && luge_capture_belongs_to(&writer->argument, slot)
		       ? LUGE_SLED_ENTRY_WITH_ARGUMENT
		       : LUGE_SLED_ENTRY;
}

static void put_function(struct writer *writer, const struct luge_slot *slot)
{
	uint32_t id = luge_xray_id_of(luge_slot_function(slot));
	enum luge_sled_kind kind = kind_of(writer, slot);
	bool has_argument = kind == LUGE_SLED_ENTRY_WITH_ARGUMENT;
	uint32_t record[2] = {function_word(id, kind)};

	if (!id || id >= FUNCTION_ID_LIMIT ||
	    (luge_sled_is_exit(kind) && take_back(writer->buffer, id, slot)) ||
	    !make_room(writer, sizeof(record) + (has_argument ? LUGE_FDR_METADATA_BYTES : 0), slot,
		       &record[1]))
		return;
	put(writer->buffer, record, sizeof(record));
	writer->buffer->plain_entries =
		kind == LUGE_SLED_ENTRY ? writer->buffer->plain_entries + 1 : 0;
	if (has_argument) {
		put_metadata(writer->buffer, LUGE_FDR_ARGUMENT, 0, 0, writer->argument.value);
		writer->argument.tag = 0;
	}
}

/* The format has no empty events, and 16 bits for a type. */
static void put_event(struct writer *writer, const struct luge_slot *slot)
{
	size_t skipped_bytes = luge_slot_kind(slot) == LUGE_SLOT_WIDE_EVENT ? sizeof(uint64_t) : 0;
	size_t bytes = luge_slot_function(slot) - skipped_bytes;
	bool is_typed = luge_slot_kind(slot) != LUGE_SLOT_CUSTOM_EVENT;
	struct buffer *buffer;
	uint32_t step;

	if (!bytes || !make_room(writer, LUGE_FDR_METADATA_BYTES + bytes, slot, &step))
		return;
	buffer = writer->buffer;
	put_metadata(buffer, is_typed ? LUGE_FDR_TYPED_EVENT : LUGE_FDR_CUSTOM_EVENT,
		     (uint64_t)step << 32 | bytes, sizeof(uint64_t),
		     luge_slot_annotation_type(slot));
	buffer->used_bytes += bytes;
	buffer->missing_bytes = bytes;
	buffer->skipped_bytes = skipped_bytes;
}

static void put_text(struct buffer *buffer, const struct luge_slot *slot)
{
	size_t bytes = LUGE_MIN(buffer->missing_bytes, sizeof(slot->value));

	if (buffer->skipped_bytes) {
		buffer->skipped_bytes = 0;
		return;
	}
	memcpy(buffer->data + buffer->used_bytes - buffer->missing_bytes, &slot->value, bytes);
	buffer->missing_bytes -= bytes;
}

static bool feed(const struct luge_thread_record *thread, const struct luge_slot *slots,
		 size_t count)
{
	struct writer writer = {.thread = thread, .now_ticks = luge_clock_ticks()};

	for (size_t i = fdr.count; i-- && !writer.buffer;)
		writer.buffer = fdr.buffers[i].serial == thread->serial ? &fdr.buffers[i] : NULL;
	if (writer.buffer)
		writer.argument = writer.buffer->argument;
	for (const struct luge_slot *slot = slots; fdr.buffers && slot < slots + count; slot++) {
		unsigned kind = luge_slot_kind(slot);

		if (luge_slot_is_event(kind))
			put_function(&writer, slot);
		else if (kind >= LUGE_SLOT_CUSTOM_EVENT && kind <= LUGE_SLOT_WIDE_EVENT)
			put_event(&writer, slot);
		else if (kind == LUGE_SLOT_TEXT && writer.buffer)
			put_text(writer.buffer, slot);
		else if (kind == LUGE_SLOT_ARGUMENT && !luge_capture_index(slot))
			writer.argument = *slot;
	}
	if (writer.buffer)
		writer.buffer->argument = writer.argument;
	return true;
}

static void add_copy(struct luge_bytes *out, const void *data, size_t bytes)
{
	void *copy = luge_xray_buffer_add(out, bytes);

	if (copy)
		memcpy(copy, data, bytes);
}

static void end(struct luge_bytes *out)
{
	struct luge_xray_header header = {.version = LUGE_XRAY_FDR_VERSION,
					  .type = LUGE_XRAY_LOG_FDR,
					  .flags = LUGE_XRAY_STEADY_CLOCK,
					  .ticks_per_second = ticks_per_second(),
					  .buffer_bytes = fdr.buffer_bytes,
					  .spare = LUGE_XRAY_WHOLE_EXTENTS};

	add_copy(out, &header, sizeof(header));
	for (struct buffer *buffer = fdr.buffers; buffer < fdr.buffers + fdr.count; buffer++) {
		uint64_t extent = buffer->used_bytes - LUGE_FDR_METADATA_BYTES;

		memcpy(buffer->data + 1, &extent, sizeof(extent));
		add_copy(out, buffer->data, buffer->used_bytes);
	}
	luge_release(fdr.allocator, fdr.buffers, fdr.most * sizeof(*fdr.buffers));
	if (fdr.memory)
		luge_address_space_unmap(fdr.memory, fdr.most * fdr.buffer_bytes);
}

const struct luge_xray_format luge_xray_fdr_format = {begin, feed, end};
