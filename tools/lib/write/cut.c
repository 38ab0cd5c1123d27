#include "lib/write/cut.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/change_log.h"
#include "lib/trace/chunks.h"
#include "lib/trace/objects.h"
#include "lib/util/human.h"
#include "lib/write/chunks.h"
#include "lib/write/cut_thread.h"
#include "lib/write/profile.h"
#include "lib/write/redact.h"

/* The slots of a cut have even ticks, so every other time in it is made even too. */
struct cutter {
	const struct luge_selection *selection;
	const struct luge_tracefile *first; /* of the process's files */
	const struct luge_tracefile *trace; /* the last of them */
	struct luge_tracefile_cut cut;
	struct luge_bytes *out;
	uint64_t change_ticks; /* of the latest patch change */
	size_t warnings_left_out;
};

/* Returns false if the process has nothing in the selection's window. */
static bool find_window(struct cutter *cutter, const struct luge_recording *recording)
{
	const struct luge_selection *selection = cutter->selection;
	const struct luge_tracefile *trace = cutter->trace;
	uint64_t start_ns = luge_recording_start_of(recording, trace);
	uint64_t from_ns = LUGE_MAX(selection->from_ns - LUGE_MIN(selection->from_ns, start_ns),
				    trace->cut.from_ns);
	uint64_t to_ns = luge_tracefile_to_ns(trace);

	if (selection->to_ns != UINT64_MAX)
		to_ns = LUGE_MIN(to_ns, selection->to_ns - LUGE_MIN(selection->to_ns, start_ns));
	cutter->cut.from_ns = from_ns;
	cutter->cut.to_ns = to_ns == UINT64_MAX ? 0 : to_ns;
	return from_ns < to_ns && from_ns <= trace->duration_ns;
}

static const char *path_for(const struct cutter *cutter, const char *path)
{
	return cutter->cut.is_redacted ? luge_base_name(path) : path;
}

static void put_process(const struct cutter *cutter)
{
	const struct luge_tracefile *trace = cutter->trace;
	struct luge_tracefile described = *trace;

	described.cut = cutter->cut;
	described.executable = path_for(cutter, trace->executable);
	if (cutter->cut.is_redacted) {
		described.host = LUGE_REDACTED;
		described.arguments.count = 0;
		memset(&described.settings, 0, sizeof(described.settings));
		for (size_t i = 0; i < trace->settings.count; i++) {
			if (luge_redact_keeps_setting(trace->settings.items[i]))
				*LUGE_PUSH(&described.settings) = trace->settings.items[i];
		}
	}
	luge_put_process(cutter->out, &trace->process, &described);
	if (cutter->cut.is_redacted)
		free((void *)described.settings.items);
}

static void put_with_text(const struct cutter *cutter, enum luge_chunk_type type,
			  const void *record, size_t record_bytes, const char *text)
{
	luge_put_chunk(cutter->out, type, record, record_bytes, text, strlen(text) + 1);
}

static void put_modules_and_objects(const struct cutter *cutter)
{
	const struct luge_tracefile *trace = cutter->trace;

	for (size_t i = 0; i < trace->modules.count; i++) {
		const struct luge_tracefile_module *module = &trace->modules.items[i];

		put_with_text(cutter, LUGE_CHUNK_MODULE, &module->record, sizeof(module->record),
			      path_for(cutter, module->path));
	}
	for (size_t i = 0; trace->objects && i < trace->objects->loads.count; i++) {
		const struct luge_loaded_object *object = &trace->objects->loads.items[i];

		put_with_text(cutter, LUGE_CHUNK_OBJECT, &object->record, sizeof(object->record),
			      path_for(cutter, object->path));
	}
}

static void put_patch_change(struct cutter *cutter, struct luge_input input)
{
	struct luge_patch_change record;

	luge_input_copy(&input, &record, sizeof(record));
	if (input.failed)
		return;
	record.ticks = cutter->change_ticks =
		luge_timebase_after(&cutter->trace->timebase, record.ticks, cutter->change_ticks);
	luge_put_chunk(cutter->out, LUGE_CHUNK_PATCH_CHANGE, &record, sizeof(record), "", 0);
}

/* Its summary stays as it is, since a reader takes no call's time from that. */
static void put_change_log(const struct cutter *cutter)
{
	const struct luge_tracefile *trace = cutter->trace;
	struct luge_input input = {.data = trace->change_log.data, .size = trace->change_log.size};
	struct luge_bytes log = {.allocator = &luge_libc_allocator};
	struct luge_change_summary summary = {0};
	uint64_t ticks, even_ticks;

	if (!input.size)
		return;
	luge_change_summary_read(&summary, &input);
	for (struct luge_disabled_range range = {0}; luge_disabled_range_read(&range, &input);)
		;
	luge_bytes_put(&log, trace->change_log.data,
		       trace->change_log.size - (input.failed ? 0 : input.size));
	for (ticks = even_ticks = summary.last_ticks; input.size && !input.failed;) {
		struct luge_patch_change record = luge_patch_change_read(&input, ticks);

		ticks = record.ticks;
		record.ticks = luge_timebase_after(&trace->timebase, ticks, even_ticks);
		luge_patch_change_write(&record, even_ticks, &log);
		even_ticks = record.ticks;
	}
	if (log.size > LUGE_PAYLOAD_MAX_BYTES)
		luge_fail(LUGE_EXIT_FAILURE,
			  "%s has too many functions patched one by one to copy; read it in place",
			  trace->path);
	luge_put_chunk(cutter->out, LUGE_CHUNK_CHANGE_LOG_COPY, luge_check_bytes(&log), log.size,
		       "", 0);
	luge_bytes_release(&log);
}

static bool is_made_anew(const struct luge_chunk *chunk)
{
	switch (chunk->type) {
	case LUGE_CHUNK_PROCESS:
	case LUGE_CHUNK_MODULE:
	case LUGE_CHUNK_OBJECT:
	case LUGE_CHUNK_EVENTS:
	case LUGE_CHUNK_SNAPSHOT:
	case LUGE_CHUNK_CLAIM:
	case LUGE_CHUNK_CHANGE_LOG_COPY:
	case LUGE_CHUNK_CLOCK_JUMP:
	case LUGE_CHUNK_LIST:
	case LUGE_CHUNK_INDEX:
		return true;
	default:
		return chunk->mapped_bytes;
	}
}

static void copy_chunk(struct cutter *cutter, const struct luge_chunk *chunk, const void *payload)
{
	if (chunk->type == LUGE_CHUNK_PATCH_CHANGE)
		put_patch_change(
			cutter, (struct luge_input){.data = payload, .size = chunk->payload_bytes});
	else if (!cutter->cut.is_redacted || luge_redact_keeps_chunk(chunk->type))
		luge_put_chunk(cutter->out, chunk->type, payload, chunk->payload_bytes, "", 0);
	else if (chunk->type == LUGE_CHUNK_WARNING)
		cutter->warnings_left_out++;
}

static void copy_other_chunks(struct cutter *cutter)
{
	const struct luge_tracefile *trace = cutter->trace;
	struct luge_chunks chunks = {.fd = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
				     .offset = LUGE_HEADER_BYTES,
				     .file_bytes = trace->read_bytes,
				     .committed_bytes = trace->read_bytes};
	struct luge_chunk chunk;
	uint64_t offset;

	if (chunks.fd < 0)
		luge_fail(LUGE_EXIT_FAILURE,
			  "cannot open %s again: %s; leave it in place while luge reads",
			  trace->path, luge_error_text(-errno));
	for (int result; (result = luge_chunks_next(&chunks, &offset, &chunk));) {
		if (result == -ENOMEM)
			luge_fail_out_of_memory();
		if (result > 0 && !is_made_anew(&chunk))
			copy_chunk(cutter, &chunk, chunks.payload);
	}
	close(chunks.fd);
	luge_chunks_release(&chunks);
}

static bool has_trigger_in_cut(const struct cutter *cutter, const struct luge_tracefile *trace)
{
	const struct luge_tracefile_snapshot *snapshot = &trace->snapshot;
	uint64_t exit_ns =
		luge_tracefile_ns(trace, snapshot->record.exit_ticks, snapshot->record.exit_ticks);

	if (!luge_tracefile_has_trigger(trace) ||
	    exit_ns < cutter->cut.from_ns + snapshot->covered_ns ||
	    (cutter->cut.to_ns && exit_ns > cutter->cut.to_ns))
		return false;
	for (size_t i = 0; i < trace->threads.count; i++) {
		if (trace->threads.items[i].serial == snapshot->record.thread_serial)
			return luge_selection_has_thread(cutter->selection,
							 &trace->threads.items[i]);
	}
	return false;
}

/* A file has room for one trigger, so it gets that of the slowest call. */
static void put_snapshot(const struct cutter *cutter)
{
	const struct luge_tracefile_snapshot *chosen = NULL;

	for (const struct luge_tracefile *trace = cutter->first; trace <= cutter->trace; trace++) {
		if (has_trigger_in_cut(cutter, trace) &&
		    (!chosen || trace->snapshot.call_ns > chosen->call_ns))
			chosen = &trace->snapshot;
	}
	if (chosen)
		put_with_text(cutter, LUGE_CHUNK_SNAPSHOT, &chosen->record, sizeof(chosen->record),
			      cutter->cut.is_redacted ? LUGE_REDACTED : chosen->trigger);
}

static void put_warnings(const struct cutter *cutter, bool lacks_events)
{
	const struct luge_tracefile *trace = cutter->trace;

	for (size_t i = 0; i < trace->copy_failures.count; i++)
		luge_put_warning(cutter->out, trace->copy_failures.items[i]);
	if (trace->is_damaged || lacks_events)
		luge_put_warning(cutter->out,
				 "it was cut from a damaged trace, and has what was sound");
	if (trace->timebase.jumps.count)
		luge_put_warning(cutter->out,
				 "the clock jumped in the recording that it was cut from");
	if (cutter->warnings_left_out) {
		char *text = luge_xasprintf("%zu warning%s of the recording had to be redacted",
					    cutter->warnings_left_out,
					    luge_plural(cutter->warnings_left_out));

		luge_put_warning(cutter->out, text);
		free(text);
	}
}

static void put_threads(const struct cutter *cutter, struct luge_thread_cutter *threads)
{
	bool has_left_out = false;

	for (const struct luge_tracefile *trace = cutter->first; trace <= cutter->trace; trace++) {
		threads->has_several_threads = trace->threads.count > 1;
		for (size_t i = 0; i < trace->threads.count; i++) {
			const struct luge_tracefile_thread *thread = &trace->threads.items[i];

			if (thread->is_superseded)
				continue;
			if (luge_selection_has_thread(cutter->selection, thread))
				luge_cut_thread(threads, trace, thread);
			else
				has_left_out = true;
		}
	}
	if (has_left_out && threads->has_coroutines)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"process %u runs coroutines, whose calls can end on any thread; cut it without --thread",
			cutter->trace->process.pid);
}

static void describe(struct luge_header *header, const struct luge_tracefile *trace,
		     bool lacks_events)
{
	luge_header_describe(header, trace);
	header->ending = trace->is_live ? LUGE_ENDING_SNAPSHOT : trace->ending;
	header->status = trace->status;
	header->end_ns = trace->process.start.ns + trace->duration_ns;
	header->flags |= lacks_events ? LUGE_HEADER_PARTIAL : 0;
	for (size_t i = 0; i < LUGE_SAMPLING_GAPS_KEPT && !trace->is_summed; i++) {
		struct luge_sampling_gap *gap = &header->sampling.longest_gaps[i];

		if (!gap->to_ticks)
			continue;
		gap->from_ticks = luge_timebase_after(&trace->timebase, gap->from_ticks, 0);
		gap->to_ticks =
			luge_timebase_after(&trace->timebase, gap->to_ticks, gap->from_ticks);
	}
}

bool luge_cut_make(struct luge_cut *cut, const struct luge_recording *recording,
		   const struct luge_selection *selection, const struct luge_tracefile *trace,
		   bool redacts)
{
	struct cutter cutter = {.selection = selection,
				.first = trace,
				.trace = trace,
				.cut = {.ns_per_tick = trace->ns_per_tick,
					.duration_ns = trace->duration_ns,
					.is_redacted = redacts || trace->cut.is_redacted},
				.out = &cut->chunks};
	struct luge_thread_cutter threads = {.clock = trace, .out = &cut->chunks};
	bool has_calls = luge_tracefile_level(trace) == LUGE_DATA_CALLS;

	*cut = (struct luge_cut){.chunks.allocator = &luge_libc_allocator,
				 .pid = trace->process.pid};
	if (!find_window(&cutter, recording))
		return false;
	while (cutter.first > recording->traces.items && cutter.first[-1].is_superseded)
		cutter.first--;
	put_process(&cutter);
	put_modules_and_objects(&cutter);
	copy_other_chunks(&cutter);
	put_change_log(&cutter);
	put_snapshot(&cutter);
	threads.cut = cutter.cut;
	threads.packer = luge_packer_new();
	put_threads(&cutter, &threads);
	free(threads.packer);
	if (has_calls && !threads.thread_count) {
		luge_bytes_release(&cut->chunks);
		return false;
	}
	put_warnings(&cutter, threads.lacks_events);
	if (!has_calls)
		luge_put_profile(&cut->chunks, LUGE_HEADER_BYTES, trace->process.mode,
				 &trace->profile);
	describe(&cut->header, trace, threads.lacks_events);
	return true;
}

void luge_cut_write(struct luge_cut *cut, FILE *out)
{
	luge_write_header(&cut->header, cut->chunks.size, out);
	fwrite(cut->chunks.data, 1, cut->chunks.size, out);
	luge_bytes_release(&cut->chunks);
}
