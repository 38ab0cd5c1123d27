/* The payload of each type of chunk. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "reader/loader.h"

/* Two varints and a terminator. */
#define FUNCTION_MIN_BYTES 3

static void take_fact(struct luge_trace *trace, const char *key, const char *value)
{
	if (!strcmp(key, "host"))
		trace->host = value;
	else if (!strcmp(key, "machine"))
		trace->machine = value;
	else if (!strcmp(key, "executable"))
		trace->executable = value;
	else if (!strcmp(key, "version"))
		trace->version = value;
	else if (!strcmp(key, "argument"))
		*LUGE_PUSH(&trace->arguments) = value;
	else if (!strcmp(key, "setting"))
		*LUGE_PUSH(&trace->settings) = value;
}

static int parse_process(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_trace *trace = loader->trace;

	if (trace->facts)
		return -EBADMSG;
	luge_input_copy(input, &trace->process, sizeof(trace->process));
	luge_loader_note_anchor(loader, trace->process.calibration);
	luge_loader_note_anchor(loader, trace->process.start);
	trace->facts = memcpy(luge_new(input->size, 1), input->data, input->size);
	input->data = (const uint8_t *)trace->facts;
	while (input->size && !input->failed) {
		const char *key = luge_input_text(input);

		take_fact(trace, key, luge_input_text(input));
	}
	return 0;
}

static bool is_id_range(uint32_t first, uint32_t count)
{
	return first <= LUGE_FUNCTION_ID_LIMIT && count <= LUGE_FUNCTION_ID_LIMIT - first;
}

static int parse_module(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_trace_module module;
	const char *path;

	luge_input_copy(input, &module.record, sizeof(module.record));
	path = luge_input_text(input);
	if (input->failed || module.record.build_id_bytes > sizeof(module.record.build_id) ||
	    !is_id_range(module.record.first_function, module.record.function_count))
		return -EBADMSG;
	module.path = luge_copy(path);
	*LUGE_PUSH(&loader->trace->modules) = module;
	luge_map_release(&loader->symbol_counts);
	return 0;
}

static bool parse_names(struct luge_loader *loader, struct luge_trace_names *names, size_t bytes)
{
	struct luge_input input = {.data = (const uint8_t *)names->text, .size = bytes};
	uint64_t address = 0;

	names->functions = luge_new(names->record.function_count, sizeof(*names->functions));
	for (size_t i = 0; i < names->record.function_count; i++) {
		struct luge_trace_function *function = &names->functions[i];
		uint32_t *count;
		size_t length;

		address += luge_input_varint(&input);
		function->address = address;
		function->flags = (uint32_t)luge_input_varint(&input);
		function->symbol = luge_input_text(&input);
		length = strlen(function->symbol);
		if (length > LUGE_NAME_MAX_BYTES)
			return false;
		count = luge_need(luge_map_insert(&loader->symbol_counts,
						  luge_hash_bytes(0, function->symbol, length)));
		function->namesakes = *function->symbol ? (*count)++ : 0;
	}
	return !input.failed;
}

static int parse_functions(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_trace *trace = loader->trace;
	const struct luge_functions_record *last =
		trace->names.count ? &trace->names.items[trace->names.count - 1].record : NULL;
	struct luge_trace_names names = {.text = luge_need(malloc(LUGE_NAMES_MAX_BYTES))};
	size_t bytes = 0;

	luge_input_copy(input, &names.record, sizeof(names.record));
	if (!luge_unpacker_block(loader->unpacker, input, names.text, LUGE_NAMES_MAX_BYTES,
				 &bytes) &&
	    is_id_range(names.record.first_function, names.record.function_count) &&
	    names.record.function_count <= bytes / FUNCTION_MIN_BYTES &&
	    (!last || names.record.first_function >= last->first_function + last->function_count)) {
		names.text = luge_need(realloc(names.text, bytes + 1));
		loader->names_bytes += bytes;
		if (parse_names(loader, &names, bytes)) {
			*LUGE_PUSH(&trace->names) = names;
			return loader->names_bytes > LUGE_ALL_NAMES_MAX_BYTES ? -EFBIG : 0;
		}
	}
	free(names.functions);
	free(names.text);
	return -EBADMSG;
}

static int parse_ring(struct luge_loader *loader, struct luge_input *input, uint64_t offset,
		      const struct luge_chunk *chunk)
{
	uint64_t mapped = offset + sizeof(*chunk) + chunk->payload_bytes;
	struct luge_mapped_record ring;

	luge_input_copy(input, &ring, sizeof(ring));
	if (ring.content_bytes < LUGE_RING_MIN_BYTES || ring.content_bytes > LUGE_RING_MAX_BYTES ||
	    ring.content_bytes != luge_power_of_two(ring.content_bytes) ||
	    ring.state_offset - mapped > chunk->mapped_bytes ||
	    ring.state_offset - mapped + LUGE_STATE_BYTES + ring.content_bytes >
		    chunk->mapped_bytes)
		return -EBADMSG;
	*LUGE_PUSH(&loader->rings) = (struct luge_loaded_ring){.record = ring};
	return 0;
}

static int parse_events(struct luge_loader *loader, struct luge_input *input, uint64_t offset)
{
	struct luge_events_record record;
	struct luge_trace_thread *thread;

	luge_input_copy(input, &record, sizeof(record));
	if (input->failed || record.slot_count > LUGE_BUFFER_MAX_SLOTS ||
	    record.checkpoint_count > LUGE_CHECKPOINT_MAX_SLOTS ||
	    record.event_count > record.slot_count)
		return -EBADMSG;
	thread = luge_loader_thread(loader, &record.thread);
	if (record.sequence < thread->next_sequence ||
	    record.events_before < luge_events_so_far(thread))
		return -EBADMSG;
	luge_loader_skip_to(loader, thread, record.sequence, record.events_before);
	thread->next_sequence = record.sequence + record.slot_count;
	*LUGE_PUSH(&thread->chunk_offsets) = offset;
	thread->event_count += record.event_count;
	luge_loader_note_anchor(loader, record.anchor);
	return 0;
}

/* Each list replaces the one before. */
static void parse_unmatched(struct luge_trace *trace, struct luge_input *input)
{
	while (trace->unmatched_patterns.count)
		free(trace->unmatched_patterns.items[--trace->unmatched_patterns.count]);
	while (input->size && !input->failed)
		*LUGE_PUSH(&trace->unmatched_patterns) = luge_copy(luge_input_text(input));
}

/* A switch that changes nothing is dropped, and so is a period that ended before a fork. */
static void add_switch(struct luge_trace *trace, bool is_on, uint64_t ticks)
{
	size_t count = trace->off_periods.count;
	struct luge_off_period *last = count ? &trace->off_periods.items[count - 1] : NULL;
	bool was_off = last && last->on_ticks == LUGE_NEVER;

	if (!is_on && !was_off) {
		ticks = LUGE_MAX(ticks, last ? last->on_ticks : 0);
		*LUGE_PUSH(&trace->off_periods) = (struct luge_off_period){ticks, LUGE_NEVER};
	} else if (is_on && was_off && ticks <= trace->process.start.ticks) {
		trace->off_periods.count--;
	} else if (is_on && was_off) {
		last->on_ticks = LUGE_MAX(ticks, last->off_ticks);
	}
}

static int parse_switch(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_switch_record record;

	luge_input_copy(input, &record, sizeof(record));
	if (input->failed)
		return -EBADMSG;
	if (record.reason == LUGE_SWITCH_LLVM) {
		*LUGE_PUSH(&loader->trace->switches) = record;
	} else if (record.reason == LUGE_SWITCH_OFF || record.reason == LUGE_SWITCH_ON) {
		add_switch(loader->trace, record.reason == LUGE_SWITCH_ON, record.ticks);
		loader->last_ticks = LUGE_MAX(loader->last_ticks, record.ticks);
	}
	return 0;
}

static int parse_snapshot(struct luge_trace *trace, struct luge_input *input)
{
	struct luge_snapshot_record record;
	const char *trigger;

	luge_input_copy(input, &record, sizeof(record));
	trigger = luge_input_text(input);
	if (input->failed || trace->snapshot.trigger || record.function >= LUGE_FUNCTION_ID_LIMIT)
		return -EBADMSG;
	trace->snapshot =
		(struct luge_trace_snapshot){.record = record, .trigger = luge_copy(trigger)};
	return 0;
}

int luge_loader_parse(struct luge_loader *loader, uint64_t offset, const struct luge_chunk *chunk)
{
	struct luge_input input = {.data = loader->chunks.payload.data,
				   .size = chunk->payload_bytes};
	struct luge_trace *trace = loader->trace;

	switch (chunk->type) {
	case LUGE_CHUNK_PROCESS:
		return parse_process(loader, &input);
	case LUGE_CHUNK_MODULE:
		return parse_module(loader, &input);
	case LUGE_CHUNK_FUNCTIONS:
		return parse_functions(loader, &input);
	case LUGE_CHUNK_RING:
		return parse_ring(loader, &input, offset, chunk);
	case LUGE_CHUNK_EVENTS:
		return parse_events(loader, &input, offset);
	case LUGE_CHUNK_NOTE:
		luge_trace_warn(trace, "%s", luge_input_text(&input));
		return 0;
	case LUGE_CHUNK_UNMATCHED:
		parse_unmatched(trace, &input);
		return 0;
	case LUGE_CHUNK_SWITCH:
		return parse_switch(loader, &input);
	case LUGE_CHUNK_SNAPSHOT:
		return parse_snapshot(trace, &input);
	default: /* from a newer minor version */
		return 0;
	}
}

struct luge_trace_thread *luge_loader_thread(struct luge_loader *loader,
					     const struct luge_thread_record *record)
{
	uint32_t *number = luge_need(luge_map_insert(&loader->threads_by_serial, record->serial));
	struct luge_trace *trace = loader->trace;
	struct luge_trace_thread *thread;

	if (!*number) {
		*LUGE_PUSH(&trace->threads) =
			(struct luge_trace_thread){.serial = record->serial, .tid = record->tid};
		*number = (uint32_t)trace->threads.count;
	}
	thread = &trace->threads.items[*number - 1];
	memcpy(thread->name, record->name, sizeof(record->name));
	return thread;
}

void luge_loader_skip_to(struct luge_loader *loader, struct luge_trace_thread *thread,
			 uint64_t sequence, uint64_t events_before)
{
	uint64_t skipped = events_before - LUGE_MIN(events_before, luge_events_so_far(thread));

	if (loader->trace->process.mode == LUGE_MODE_RING && !thread->chunk_offsets.count) {
		thread->first_sequence = sequence;
		thread->overwritten_events = skipped;
	} else {
		thread->lost_events += skipped;
	}
}

void luge_loader_note_anchor(struct luge_loader *loader, struct luge_anchor anchor)
{
	if (anchor.ns && (!loader->first_anchor.ns || anchor.ns < loader->first_anchor.ns))
		loader->first_anchor = anchor;
	if (anchor.ns > loader->last_anchor.ns)
		loader->last_anchor = anchor;
}
