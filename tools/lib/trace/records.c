#include "lib/trace/records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/trace/object_records.h"
#include "options/units.h"

/* Two varints and a terminator. */
#define FUNCTION_MIN_BYTES 3
/* No counter has a rate outside these. */
#define LEAST_NS_PER_TICK 1e-3
#define MOST_NS_PER_TICK 1e6

static uint64_t time_in(const char *value)
{
	uint64_t ns;

	return luge_parse_count(luge_span_of(value), &ns) < 0 ? 0
							      : LUGE_MIN(ns, LUGE_TRACEFILE_MAX_NS);
}

/* The rate is given by its bits, so that every time comes out as it did in the source. */
static void take_cut_fact(struct luge_tracefile_cut *cut, const char *key, const char *value)
{
	uint64_t bits;
	double rate;

	if (!strcmp(key, "cut_from_ns")) {
		cut->from_ns = time_in(value);
	} else if (!strcmp(key, "cut_to_ns")) {
		cut->to_ns = time_in(value);
	} else if (!strcmp(key, "cut_duration_ns")) {
		cut->duration_ns = time_in(value);
	} else if (!strcmp(key, "cut_rate") && !luge_parse_count(luge_span_of(value), &bits)) {
		memcpy(&rate, &bits, sizeof(rate));
		cut->ns_per_tick = rate > LEAST_NS_PER_TICK && rate < MOST_NS_PER_TICK ? rate : 0;
	} else if (!strcmp(key, "redacted")) {
		cut->is_redacted = true;
	}
}

static void take_fact(struct luge_tracefile *trace, const char *key, const char *value)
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
		LUGE_TRACEFILE_APPEND(trace, &trace->arguments, value);
	else if (!strcmp(key, "setting"))
		LUGE_TRACEFILE_APPEND(trace, &trace->settings, value);
	else if (!strcmp(key, "event_milliticks") &&
		 luge_parse_count(luge_span_of(value), &trace->event_milliticks) < 0)
		trace->event_milliticks = 0;
	else if (!strcmp(key, "sample_period_ns") &&
		 luge_parse_count(luge_span_of(value), &trace->sample_period_ns) < 0)
		trace->sample_period_ns = 0;
	else if (!strcmp(key, "unmeasured_ns") &&
		 luge_parse_count(luge_span_of(value), &trace->unmeasured_ns) < 0)
		trace->unmeasured_ns = 0;
	else if (!strcmp(key, "waits"))
		trace->has_waits = true;
	else
		take_cut_fact(&trace->cut, key, value);
}

/* Reads LUGE_MAX_PATHS, so that a ring with no journal yet is replayed within the agent's limit. */
static void take_path_limit(struct luge_loader *loader)
{
	const char *setting = luge_tracefile_setting(loader->trace, "LUGE_MAX_PATHS");
	uint64_t limit;

	if (setting && !luge_parse_count(luge_span_of(setting), &limit))
		loader->max_paths = limit;
}

/*
 * Chunks before the process chunk are read as trace mode, so one that is not first must name that
 * mode.
 */
static int parse_process(struct luge_loader *loader, struct luge_input *input, uint64_t offset)
{
	struct luge_tracefile *trace = loader->trace;
	struct luge_process_record record;

	luge_input_copy(input, &record, sizeof(record));
	if (trace->facts || (offset != LUGE_HEADER_BYTES && record.mode != LUGE_MODE_TRACE))
		return -EBADMSG;
	trace->process = record;
	luge_loader_add_anchor(loader, trace->process.calibration);
	luge_loader_add_anchor(loader, trace->process.start);
	trace->facts = luge_tracefile_calloc(trace, input->size, 1);
	if (!trace->facts)
		return -ENOMEM;
	input->data = memcpy(trace->facts, input->data, input->size);
	while (input->size && !input->failed) {
		const char *key = luge_input_text(input);

		take_fact(trace, key, luge_input_text(input));
	}
	take_path_limit(loader);
	return 0;
}

static bool is_id_range(uint32_t first, uint32_t count)
{
	return first <= LUGE_FUNCTION_ID_LIMIT && count <= LUGE_FUNCTION_ID_LIMIT - first;
}

static int parse_module(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_tracefile_module module;
	const char *path;

	luge_input_copy(input, &module.record, sizeof(module.record));
	path = luge_input_text(input);
	if (input->failed || module.record.build_id_bytes > sizeof(module.record.build_id) ||
	    !is_id_range(module.record.first_function, module.record.function_count))
		return -EBADMSG;
	/* Processes that share a file can each describe a module, under the same ids. */
	if (loader->trace->is_summed &&
	    luge_tracefile_module(loader->trace, module.record.first_function))
		return 0;
	module.path = strdup(path);
	if (module.path && !LUGE_APPEND(&loader->trace->modules, module))
		return 0;
	free(module.path);
	return -ENOMEM;
}

static int parse_names(struct luge_tracefile_names *names, size_t bytes)
{
	struct luge_input input = {.data = (const uint8_t *)names->text, .size = bytes};
	uint64_t address = 0;

	names->functions =
		calloc(LUGE_MAX(names->record.function_count, 1), sizeof(*names->functions));
	if (!names->functions)
		return -ENOMEM;
	for (size_t i = 0; i < names->record.function_count; i++) {
		struct luge_tracefile_function *function = &names->functions[i];

		address += luge_input_varint(&input);
		function->address = address;
		function->flags = (uint32_t)luge_input_varint(&input);
		function->symbol = luge_input_text(&input);
		if (strlen(function->symbol) > LUGE_SYMBOL_MAX_BYTES ||
		    (function->flags & LUGE_FUNCTION_ALIASED && !*function->symbol))
			return -EBADMSG;
		while (function->flags & LUGE_FUNCTION_ALIASED && *luge_input_text(&input))
			;
	}
	return input.failed ? -EBADMSG : 0;
}

static uint32_t end_of(const struct luge_functions_record *record)
{
	return record->first_function + record->function_count;
}

/*
 * Keeps the names in order of id, in which processes that share a file need not write them.
 * Returns 0, -EEXIST if some of the ids have names already, or -ENOMEM.
 */
static int insert_names(struct luge_tracefile *trace, const struct luge_tracefile_names *names)
{
	size_t place = trace->names.count;

	while (place &&
	       trace->names.items[place - 1].record.first_function >= end_of(&names->record))
		place--;
	if (place && end_of(&trace->names.items[place - 1].record) > names->record.first_function)
		return -EEXIST;
	if (LUGE_TRY_RESERVE(&trace->names, trace->names.count + 1) < 0)
		return -ENOMEM;
	memmove(&trace->names.items[place + 1], &trace->names.items[place],
		(trace->names.count++ - place) * sizeof(*names));
	trace->names.items[place] = *names;
	return 0;
}

static int parse_functions(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_tracefile *trace = loader->trace;
	struct luge_tracefile_names names = {0};
	size_t bytes;
	int error;

	luge_input_copy(input, &names.record, sizeof(names.record));
	error = luge_loader_unpack_names(loader, input, &names.text, &bytes);
	if (!error && (!is_id_range(names.record.first_function, names.record.function_count) ||
		       names.record.function_count > bytes / FUNCTION_MIN_BYTES))
		error = -EBADMSG;
	if (!error)
		error = parse_names(&names, bytes);
	if (!error)
		error = insert_names(trace, &names);
	if (!error)
		return 0;
	free(names.functions);
	free(names.text);
	if (error == -EEXIST)
		return trace->is_summed ? 0 : -EBADMSG;
	return error;
}

static bool is_inside(const struct luge_mapped_record *record, uint64_t offset,
		      const struct luge_chunk *chunk)
{
	uint64_t padding = record->state_offset - (offset + sizeof(*chunk) + chunk->payload_bytes);

	return padding <= chunk->mapped_bytes && record->content_bytes <= chunk->mapped_bytes &&
	       padding + LUGE_STATE_BYTES + record->content_bytes <= chunk->mapped_bytes;
}

static int add_ring(struct luge_loader *loader, const struct luge_mapped_record *ring,
		    enum luge_chunk_type type)
{
	if (!luge_is_ring_size(ring->content_bytes))
		return -EBADMSG;
	if (type == LUGE_CHUNK_RING)
		return LUGE_APPEND(&loader->rings, (struct luge_loaded_ring){.record = *ring});
	return LUGE_APPEND(&loader->extents, *ring);
}

/* If the process chunk is lost, the type of such a chunk gives the mode. */
static bool fits_mode(struct luge_tracefile *trace, enum luge_mode mode)
{
	if (!trace->facts && !trace->threads.count &&
	    luge_tracefile_level(trace) == LUGE_DATA_CALLS)
		trace->process.mode = mode;
	return trace->process.mode == mode;
}

static int add_slab(struct luge_loader *loader, const struct luge_mapped_record *slab)
{
	if ((slab->state_offset | slab->content_bytes) % sizeof(uint64_t) ||
	    slab->content_bytes / sizeof(uint64_t) > LUGE_FUNCTION_ID_LIMIT ||
	    !fits_mode(loader->trace, LUGE_MODE_COUNT))
		return -EBADMSG;
	return LUGE_APPEND(&loader->slabs, *slab);
}

static int add_journal(struct luge_loader *loader, const struct luge_mapped_record *journal)
{
	uint64_t area_bytes = journal->content_bytes / 2;

	if ((journal->state_offset | area_bytes) % sizeof(uint64_t) || !area_bytes ||
	    area_bytes > LUGE_JOURNAL_MAX_BYTES || !fits_mode(loader->trace, LUGE_MODE_PROFILE))
		return -EBADMSG;
	return LUGE_APPEND(&loader->journals, *journal);
}

static int add_change_log(struct luge_loader *loader, const struct luge_mapped_record *log)
{
	if ((log->state_offset | log->content_bytes / 2) % sizeof(uint64_t))
		return -EBADMSG;
	return LUGE_APPEND(&loader->change_logs, *log);
}

static int parse_mapped(struct luge_loader *loader, struct luge_input *input, uint64_t offset,
			const struct luge_chunk *chunk)
{
	struct luge_mapped_record record;

	luge_input_copy(input, &record, sizeof(record));
	if (!is_inside(&record, offset, chunk))
		return -EBADMSG;
	if (chunk->type == LUGE_CHUNK_RING || chunk->type == LUGE_CHUNK_EXTENT)
		return add_ring(loader, &record, chunk->type);
	if (chunk->type == LUGE_CHUNK_CHANGE_LOG)
		return add_change_log(loader, &record);
	return chunk->type == LUGE_CHUNK_COUNTERS ? add_slab(loader, &record)
						  : add_journal(loader, &record);
}

static int parse_events(struct luge_loader *loader, struct luge_input *input, uint64_t offset,
			const struct luge_chunk *chunk)
{
	struct luge_events_record record;
	struct luge_index_group group;
	int error;

	luge_input_copy(input, &record, sizeof(record));
	if (input->failed || !luge_events_record_is_sound(&record))
		return -EBADMSG;
	group = luge_group_of_chunk(offset, chunk, &record);
	error = luge_loader_add_group(loader, &group, 0);
	if (!error)
		luge_loader_sift_anchor(loader, record.anchor);
	return error;
}

/* Each list replaces the one before. */
static int parse_muted_calls(struct luge_tracefile *trace, struct luge_input *input)
{
	while (input->size) {
		struct luge_muted_call call;

		luge_input_copy(input, &call, sizeof(call));
		if (input->failed || (call.caller | call.function) >= LUGE_FUNCTION_ID_LIMIT)
			return -EBADMSG;
		if (LUGE_APPEND(&trace->muted_calls, call) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int parse_unmatched(struct luge_tracefile *trace, struct luge_input *input)
{
	while (trace->unmatched_patterns.count)
		free(trace->unmatched_patterns.items[--trace->unmatched_patterns.count]);
	while (input->size && !input->failed) {
		char *pattern = strdup(luge_input_text(input));

		if (!pattern || LUGE_APPEND(&trace->unmatched_patterns, pattern) < 0) {
			free(pattern);
			return -ENOMEM;
		}
	}
	return 0;
}

static int parse_patch_change(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_patch_change record;

	luge_input_copy(input, &record, sizeof(record));
	if (input->failed)
		return -EBADMSG;
	if (record.reason == LUGE_CHANGE_LLVM)
		LUGE_TRACEFILE_APPEND(loader->trace, &loader->trace->changes, record);
	/* Only the journals of format 1 count LUGE_CHANGE_LLVM records. */
	if (record.reason != LUGE_CHANGE_LLVM || loader->trace->major == 1)
		LUGE_TRACEFILE_APPEND(loader->trace, &loader->changes, record);
	return 0;
}

static int parse_change_log_copy(struct luge_tracefile *trace, const struct luge_input *input)
{
	trace->change_log.size = 0;
	luge_bytes_put(&trace->change_log, input->data, input->size);
	return trace->change_log.failed ? -ENOMEM : 0;
}

static int parse_clock_jump(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_clock_jump_record record;

	luge_input_copy(input, &record, sizeof(record));
	if (input->failed)
		return -EBADMSG;
	luge_loader_sift_anchor(loader, record.before);
	luge_loader_sift_anchor(loader, record.after);
	luge_loader_sift_anchor(loader, record.calibration);
	return 0;
}

/* Counts and profiles never have a call filter. */
static int parse_call_filter(struct luge_tracefile *trace, struct luge_input *input)
{
	struct luge_call_filter_record record;

	luge_input_copy(input, &record, sizeof(record));
	if (input->failed)
		return -EBADMSG;
	if (luge_tracefile_level(trace) == LUGE_DATA_CALLS) {
		trace->has_call_filter = true;
		trace->call_filter = record;
		trace->call_filter.min_ns = LUGE_MIN(record.min_ns, LUGE_TRACEFILE_MAX_NS);
	}
	return 0;
}

static int parse_snapshot(struct luge_tracefile *trace, struct luge_input *input)
{
	struct luge_snapshot_record record;
	const char *trigger;

	luge_input_copy(input, &record, sizeof(record));
	trigger = luge_input_text(input);
	if (input->failed || trace->snapshot.trigger || record.function >= LUGE_FUNCTION_ID_LIMIT)
		return -EBADMSG;
	trace->snapshot =
		(struct luge_tracefile_snapshot){.record = record, .trigger = strdup(trigger)};
	return trace->snapshot.trigger ? 0 : -ENOMEM;
}

int luge_loader_parse(struct luge_loader *loader, uint64_t offset, const struct luge_chunk *chunk)
{
	struct luge_input input = {.data = loader->chunks.payload, .size = chunk->payload_bytes};
	struct luge_tracefile *trace = loader->trace;

	switch (chunk->type) {
	case LUGE_CHUNK_PROCESS:
		return parse_process(loader, &input, offset);
	case LUGE_CHUNK_MODULE:
		return parse_module(loader, &input);
	case LUGE_CHUNK_FUNCTIONS:
		return parse_functions(loader, &input);
	case LUGE_CHUNK_OBJECT:
		return luge_objects_parse(loader, &input);
	case LUGE_CHUNK_SYMBOLS:
		return luge_objects_parse_symbols(loader, &input);
	case LUGE_CHUNK_RING:
	case LUGE_CHUNK_EXTENT:
	case LUGE_CHUNK_COUNTERS:
	case LUGE_CHUNK_PROFILE:
	case LUGE_CHUNK_CHANGE_LOG:
		return parse_mapped(loader, &input, offset, chunk);
	case LUGE_CHUNK_EVENTS:
		return parse_events(loader, &input, offset, chunk);
	case LUGE_CHUNK_WARNING:
		return luge_tracefile_warn(trace, "%s", luge_input_text(&input));
	case LUGE_CHUNK_MUTED_CALLS:
		return parse_muted_calls(trace, &input);
	case LUGE_CHUNK_UNMATCHED:
		return parse_unmatched(trace, &input);
	case LUGE_CHUNK_PATCH_CHANGE:
		return parse_patch_change(loader, &input);
	case LUGE_CHUNK_CHANGE_LOG_COPY:
		return parse_change_log_copy(trace, &input);
	case LUGE_CHUNK_CLOCK_JUMP:
		return parse_clock_jump(loader, &input);
	case LUGE_CHUNK_SNAPSHOT:
		return parse_snapshot(trace, &input);
	case LUGE_CHUNK_CALL_FILTER:
		return parse_call_filter(trace, &input);
	default: /* a claim, which is for writers; part of the index; or from a newer minor version
		  */
		return 0;
	}
}
