#include "lib/import/convert.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/import/names.h"
#include "lib/import/read.h"
#include "lib/import/thread.h"
#include "lib/util/files.h"
#include "lib/write/chunks.h"

/* The time of the log's first record, and how far from it another can be: about 100 days. */
#define ORIGIN_NS (UINT64_C(1) << 54)
#define REACH_NS (UINT64_C(1) << 53)
/*
 * Without a cycle counter the runtime logs Unix time. This is in 2014, and more than any counter
 * has reached.
 */
#define EARLIEST_UNIX_NS (1400000000 * LUGE_NS_PER_SECOND)

enum {
	/* Of all threads together, before they are written out. */
	PENDING_SLOTS_MAX = 1 << 20,
};

struct process {
	uint32_t pid;
	FILE *file;
	uint64_t chunk_bytes;
	uint64_t start_ns;
};

struct thread {
	struct luge_xray_thread stream;
	size_t process;
};

struct converter {
	struct luge_xray_sink sink;
	const char *path;
	struct luge_problem *problem;
	struct luge_xray_log log;
	struct luge_xray_names names;
	LUGE_ARRAY(struct process) processes;
	LUGE_ARRAY(struct thread) threads;
	struct luge_map process_numbers; /* from a pid to the index plus one */
	struct luge_map thread_numbers;  /* from pid and tid to the index plus one */
	size_t pending_slots;
	struct luge_packer *packer;
	struct luge_bytes chunks; /* on their way to a file */
	bool has_origin;
	uint64_t origin_ticks;
	uint64_t end_ns;
	bool was_clock_set_back;
};

static int fail_to_store(struct converter *converter, int reason)
{
	luge_problem_set(converter->problem, "cannot convert %s in a temporary file in %s: %s; %s",
			 converter->path, luge_temporary_folder(), luge_error_text(-reason),
			 reason == EMFILE ? "each process takes one, so raise ulimit -n"
					  : "set TMPDIR to a folder with room");
	return -ENOTSUP;
}

static int add_process(struct converter *converter, uint32_t pid)
{
	struct process process = {.pid = pid, .start_ns = UINT64_MAX};
	int error = luge_temporary_open(&process.file);

	if (!error && fseek(process.file, LUGE_HEADER_BYTES, SEEK_SET) < 0) {
		error = -errno;
		fclose(process.file);
	}
	if (error)
		return fail_to_store(converter, -error);
	*LUGE_PUSH(&converter->processes) = process;
	return 0;
}

/* Returns NULL with a problem. */
static struct thread *thread_of(struct converter *converter, const struct luge_xray_record *record)
{
	uint32_t *number = luge_check_alloc(luge_map_insert(
		&converter->thread_numbers, (uint64_t)record->pid << 32 | record->tid));
	struct thread *thread;
	uint32_t *process;

	if (*number)
		return &converter->threads.items[*number - 1];
	process = luge_check_alloc(luge_map_insert(&converter->process_numbers, record->pid));
	if (!*process) {
		if (add_process(converter, record->pid) < 0)
			return NULL;
		*process = (uint32_t)converter->processes.count;
	}
	thread = LUGE_PUSH(&converter->threads);
	*number = (uint32_t)converter->threads.count;
	thread->process = *process - 1;
	luge_xray_thread_init(&thread->stream, *number, record->tid);
	return thread;
}

/* Write errors stay in the stream, and are checked at the end. */
static void write_chunks(struct process *process, const struct luge_bytes *chunks)
{
	fwrite(chunks->data, 1, chunks->size, process->file);
	process->chunk_bytes += chunks->size;
}

static void write_thread(struct converter *converter, struct thread *thread)
{
	converter->pending_slots -= thread->stream.slots.count;
	converter->chunks.size = 0;
	luge_xray_thread_put(&thread->stream, converter->packer, &converter->chunks);
	write_chunks(&converter->processes.items[thread->process], &converter->chunks);
}

static void write_threads(struct converter *converter)
{
	for (size_t i = 0; i < converter->threads.count; i++) {
		if (converter->threads.items[i].stream.slots.count)
			write_thread(converter, &converter->threads.items[i]);
	}
}

/* The difference is signed, so a counter that wraps does no harm. */
static uint64_t time_of(struct converter *converter, uint64_t ticks)
{
	uint64_t rate = converter->log.ticks_per_second;
	uint64_t ns;
	bool is_early;

	if (!converter->has_origin)
		converter->origin_ticks = ticks;
	converter->has_origin = true;
	is_early = (int64_t)(ticks - converter->origin_ticks) < 0;
	ns = is_early ? converter->origin_ticks - ticks : ticks - converter->origin_ticks;
	if (rate && rate != LUGE_NS_PER_SECOND)
		ns = luge_scale(ns, LUGE_NS_PER_SECOND, rate);
	ns = LUGE_MIN(ns, REACH_NS);
	return is_early ? ORIGIN_NS - ns : ORIGIN_NS + ns;
}

/* The empty chunk shows the gap even if nothing of the thread follows. */
static void add_gap(struct converter *converter, struct thread *thread)
{
	if (thread->stream.slots.count)
		write_thread(converter, thread);
	luge_xray_thread_add_gap(&thread->stream);
	write_thread(converter, thread);
}

static void add_record(struct converter *converter, struct thread *thread,
		       const struct luge_xray_record *record, uint32_t function)
{
	struct process *process = &converter->processes.items[thread->process];
	struct luge_xray_thread *stream = &thread->stream;
	size_t slots_before = stream->slots.count;

	converter->was_clock_set_back |=
		luge_xray_thread_add(stream, record, function, time_of(converter, record->ticks));
	process->start_ns = LUGE_MIN(process->start_ns, stream->latest_ns);
	converter->end_ns = LUGE_MAX(converter->end_ns, stream->latest_ns);
	converter->pending_slots += stream->slots.count - slots_before;
	if (stream->slots.count + LUGE_XRAY_RECORD_MAX_SLOTS > LUGE_BUFFER_MAX_SLOTS)
		write_thread(converter, thread);
	if (converter->pending_slots > PENDING_SLOTS_MAX)
		write_threads(converter);
}

static int take(struct luge_xray_sink *sink, const struct luge_xray_record *record)
{
	struct converter *converter = LUGE_CONTAINER_OF(sink, struct converter, sink);
	struct thread *thread = thread_of(converter, record);
	uint32_t function = 0;

	if (!thread)
		return -ENOTSUP;
	if (record->kind <= LUGE_XRAY_ENTRY_WITH_ARGUMENTS) {
		function = luge_xray_names_id(&converter->names, record);
		if (!function)
			return luge_problem_set(
				converter->problem,
				"%s and its maps have more functions than a trace can; check that it is an XRay log",
				converter->path);
	}
	if (record->kind == LUGE_XRAY_GAP)
		add_gap(converter, thread);
	else if (record->kind != LUGE_XRAY_THREAD)
		add_record(converter, thread, record, function);
	return 0;
}

/* A log that has no dates is taken to end when its file was last written. */
static uint64_t unix_time_of(const struct converter *converter, uint64_t ns)
{
	uint64_t modified_ns = converter->log.modified_unix_ns;

	if (converter->log.ticks_per_second == LUGE_NS_PER_SECOND &&
	    converter->origin_ticks > EARLIEST_UNIX_NS && converter->origin_ticks < INT64_MAX)
		return converter->origin_ticks + (ns - ORIGIN_NS);
	return LUGE_MAX(modified_ns, converter->end_ns - ns + 1) - (converter->end_ns - ns);
}

static void write_process(struct converter *converter, struct process *process)
{
	const char *executable = converter->names.objects->maps.items[0]->path;
	uint64_t start_ns = LUGE_MIN(process->start_ns, converter->end_ns);
	const struct luge_process_record record = {
		.pid = process->pid,
		.mode = LUGE_MODE_TRACE,
		.clock = LUGE_CLOCK_MONOTONIC,
		.start = {start_ns, start_ns},
		.start_unix_ns = unix_time_of(converter, start_ns),
	};

	converter->chunks.size = 0;
	luge_put_process(&converter->chunks, &record,
			 &(struct luge_tracefile){.executable = executable});
	write_chunks(process, &converter->chunks);
}

static void warn_of_clock(struct converter *converter)
{
	if (!converter->log.ticks_per_second)
		luge_xray_log_warn(
			&converter->log,
			"it does not say how fast its clock ran, so the times are ticks, shown as nanoseconds");
	if (converter->was_clock_set_back)
		luge_xray_log_warn(
			&converter->log,
			"a thread's clock goes back, so the calls that span the step are too short");
}

static int finish(struct converter *converter)
{
	struct luge_bytes common = {.allocator = &luge_libc_allocator};
	struct luge_xray_log *log = &converter->log;
	int error = 0;

	write_threads(converter);
	if (!converter->has_origin)
		luge_xray_log_warn(log, "it has no calls");
	warn_of_clock(converter);
	luge_xray_names_warn(&converter->names, log, converter->path);
	luge_xray_names_put(&converter->names, &common);
	for (struct luge_input input = {.data = log->warnings.data, .size = log->warnings.size};
	     input.size;)
		luge_put_warning(&common, luge_input_text(&input));
	for (size_t i = 0; i < converter->processes.count && !error; i++) {
		struct process *process = &converter->processes.items[i];
		/* The runtime's filters can have dropped every call of a function. */
		struct luge_header header = {.flags = LUGE_HEADER_PARTIAL};

		write_process(converter, process);
		write_chunks(process, &common);
		if (!fseek(process->file, 0, SEEK_SET))
			luge_write_header(&header, process->chunk_bytes, process->file);
		if (!header.major || fflush(process->file) || ferror(process->file))
			error = fail_to_store(converter, errno);
	}
	luge_bytes_release(&common);
	return error;
}

static int convert(struct converter *converter, const struct luge_xray_objects *objects)
{
	int error;

	/* Each process holds a descriptor until the command ends. */
	luge_descriptors_take_all();
	luge_xray_names_init(&converter->names, objects);
	converter->packer = luge_packer_new();
	error = luge_xray_log_read(&converter->log, &converter->sink);
	if (!error && !converter->processes.count)
		error = add_process(converter, 0);
	if (!error)
		error = finish(converter);

	for (size_t i = 0; i < converter->threads.count; i++)
		luge_xray_thread_release(&converter->threads.items[i].stream);
	free(converter->threads.items);
	free(converter->packer);
	luge_bytes_release(&converter->chunks);
	luge_map_release(&converter->thread_numbers);
	luge_map_release(&converter->process_numbers);
	luge_xray_names_release(&converter->names);
	return error;
}

static int convert_with(struct converter *converter, struct luge_xray_maps *maps)
{
	struct luge_xray_objects objects = luge_xray_maps_choose(maps, converter->path);
	int error;

	if (!objects.maps.count)
		return luge_problem_set(
			converter->problem,
			"%s is an XRay log, which has no names; add --instr-map with the program that wrote it",
			converter->path);
	error = convert(converter, &objects);
	maps->has_read_runtime_log |= !error && !objects.maps.items[0]->is_exported;
	free((void *)objects.maps.items);
	return error;
}

int luge_xray_convert(const char *path, struct luge_xray_maps *maps, luge_converted_files *files,
		      struct luge_problem *problem)
{
	struct converter converter = {.sink.take = take,
				      .path = path,
				      .problem = problem,
				      .process_numbers.allocator = &luge_libc_allocator,
				      .thread_numbers.allocator = &luge_libc_allocator,
				      .chunks.allocator = &luge_libc_allocator};
	int error;

	error = luge_xray_log_open(&converter.log, path, problem);
	if (!error)
		error = convert_with(&converter, maps);
	for (size_t i = 0; i < converter.processes.count; i++) {
		if (error)
			fclose(converter.processes.items[i].file);
		else
			*LUGE_PUSH(files) = converter.processes.items[i].file;
	}
	free(converter.processes.items);
	luge_xray_log_close(&converter.log);
	return error;
}
