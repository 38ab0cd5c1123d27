#include "lib/write/chunks.h"

#include <stdlib.h>
#include <string.h>

#include "format/chunk.h"

enum {
	PACKER_ALIGNMENT = 64
};

struct luge_packer *luge_packer_new(void)
{
	return luge_packer_init(luge_check_alloc(aligned_alloc(
		PACKER_ALIGNMENT, (size_t)luge_align_up(luge_packer_bytes(), PACKER_ALIGNMENT))));
}

void *luge_put_zeros(struct luge_bytes *out, size_t bytes)
{
	return memset(luge_check_alloc(luge_bytes_extend(out, bytes)), 0, bytes);
}

static struct luge_chunk *add_chunk(struct luge_bytes *out, size_t bytes_after_header)
{
	size_t bytes = (size_t)luge_align_up(sizeof(struct luge_chunk) + bytes_after_header,
					     LUGE_CHUNK_ALIGNMENT);

	return luge_put_zeros(out, bytes);
}

void luge_put_chunk(struct luge_bytes *out, enum luge_chunk_type type, const void *record,
		    size_t record_bytes, const void *tail, size_t tail_bytes)
{
	struct luge_chunk *chunk = add_chunk(out, record_bytes + tail_bytes);

	memcpy(mempcpy(chunk + 1, record, record_bytes), tail, tail_bytes);
	luge_chunk_seal(chunk, type, record_bytes + tail_bytes, 0);
}

static void put_facts(struct luge_bytes *facts, const char *key, const char *const *values,
		      size_t count)
{
	for (size_t i = 0; i < count && values[i]; i++) {
		luge_bytes_put_text(facts, key);
		luge_bytes_put_text(facts, values[i]);
	}
}

static void put_number(struct luge_bytes *facts, const char *key, uint64_t number)
{
	char *digits = luge_xasprintf("%llu", (unsigned long long)number);

	put_facts(facts, key, (const char *const[]){digits}, number != 0);
	free(digits);
}

static void put_cut(struct luge_bytes *facts, const struct luge_tracefile_cut *cut)
{
	uint64_t rate_bits;

	memcpy(&rate_bits, &cut->ns_per_tick, sizeof(rate_bits));
	put_number(facts, "cut_rate", rate_bits);
	put_number(facts, "cut_duration_ns", cut->duration_ns);
	put_number(facts, "cut_from_ns", cut->from_ns);
	put_number(facts, "cut_to_ns", cut->to_ns);
	put_facts(facts, "redacted", &(const char *){"on"}, cut->is_redacted);
}

void luge_put_process(struct luge_bytes *out, const struct luge_process_record *record,
		      const struct luge_tracefile *described)
{
	struct luge_bytes facts = {.allocator = &luge_libc_allocator};

	put_facts(&facts, "version", &described->version, 1);
	put_facts(&facts, "host", &described->host, 1);
	put_facts(&facts, "machine", &described->machine, 1);
	put_facts(&facts, "executable", &described->executable, 1);
	put_facts(&facts, "argument", described->arguments.items, described->arguments.count);
	put_facts(&facts, "setting", described->settings.items, described->settings.count);
	put_number(&facts, "event_milliticks", described->event_milliticks);
	put_number(&facts, "sample_period_ns", described->sample_period_ns);
	put_number(&facts, "unmeasured_ns", described->unmeasured_ns);
	put_facts(&facts, "waits", &(const char *){"on"}, described->has_waits);
	put_cut(&facts, &described->cut);
	luge_put_chunk(out, LUGE_CHUNK_PROCESS, record, sizeof(*record), luge_check_bytes(&facts),
		       facts.size);
	luge_bytes_release(&facts);
}

void luge_put_events(struct luge_bytes *out, struct luge_packer *packer,
		     struct luge_events_record *record, const struct luge_slot *slots, size_t count)
{
	uint8_t *packed = luge_check_alloc(malloc(LUGE_PACKED_MAX_BYTES));

	record->slot_count = (uint32_t)count - record->checkpoint_count;
	record->event_count = luge_slots_count_events(slots, count);
	luge_packer_begin(packer);
	if (count)
		luge_packer_add(packer, slots, count);
	luge_put_chunk(out, LUGE_CHUNK_EVENTS, record, sizeof(*record), packed,
		       (size_t)(luge_packer_finish(packer, packed) - packed));
	record->sequence += record->slot_count;
	record->checkpoint_count = 0;
	record->events_before += record->event_count;
	free(packed);
}

void luge_put_warning(struct luge_bytes *out, const char *text)
{
	luge_put_chunk(out, LUGE_CHUNK_WARNING, text, strlen(text), "", 1);
}

void luge_put_command_snapshot(struct luge_bytes *out, const struct luge_tracefile *trace)
{
	const struct luge_snapshot_record record = {.cause = LUGE_SNAPSHOT_BY_COMMAND};

	if (!trace->snapshot.trigger)
		luge_put_chunk(out, LUGE_CHUNK_SNAPSHOT, &record, sizeof(record), "", 1);
}

void luge_header_describe(struct luge_header *header, const struct luge_tracefile *trace)
{
	*header = (struct luge_header){
		.stop_cause = trace->stop_cause,
		.stop_errno = trace->stop_errno,
		.shortages = trace->shortages,
		.sampling = trace->sampling,
		.costs = trace->costs,
		.forgotten_events = trace->forgotten_events,
		.untraced_children = trace->untraced_children,
		.snapshots_written = trace->snapshots_written,
		.snapshots_held_back = trace->triggers_held_back,
		.flags = (trace->is_summed ? LUGE_HEADER_SUMMED : 0) |
			 (trace->is_partial || trace->is_damaged ? LUGE_HEADER_PARTIAL : 0),
		.processes = trace->is_summed ? trace->process_count : 0,
		.lost = {{.events = trace->late_events}},
	};
	header->missed = trace->missed;
}

void luge_write_header(struct luge_header *header, uint64_t chunk_bytes, FILE *out)
{
	memcpy(header->magic, LUGE_FILE_MAGIC, sizeof(header->magic));
	header->major = LUGE_FORMAT_MAJOR;
	header->minor = LUGE_FORMAT_MINOR;
	header->header_bytes = LUGE_HEADER_BYTES;
	header->committed_bytes = LUGE_HEADER_BYTES + chunk_bytes;
	fwrite(header, sizeof(*header), 1, out);
}
