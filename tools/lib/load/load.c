#include "lib/load/load.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/stop.h"
#include "lib/live/counters.h"
#include "lib/live/liveness.h"
#include "lib/live/patch_changes.h"
#include "lib/live/profile_replay.h"
#include "lib/live/rings.h"
#include "lib/trace/clock.h"
#include "lib/trace/disabled.h"
#include "lib/trace/index.h"
#include "lib/trace/kin.h"
#include "lib/trace/object_records.h"
#include "lib/trace/records.h"
#include "lib/trace/runs.h"
#include "lib/util/files.h"
#include "lib/util/human.h"
#include "options/name_filter.h"

enum {
	UNMATCHED_WARNINGS_MAX = 5
};

/*
 * Reads the header before the file's size, since a live file only grows past what its header says.
 */
static int read_header(struct luge_loader *loader, struct luge_header *header,
		       struct luge_problem *problem)
{
	struct luge_tracefile *trace = loader->trace;
	struct stat status;
	size_t size;

	*header = (struct luge_header){0};
	size = luge_read_at(loader->chunks.fd, 0, header, sizeof(*header));
	if (fstat(loader->chunks.fd, &status) < 0 || !S_ISREG(status.st_mode))
		return luge_problem_set(problem,
					"%s is not a regular file; save the trace to one first",
					trace->path);
	if (!size ||
	    memcmp(header->magic, LUGE_FILE_MAGIC, LUGE_MIN(size, sizeof(header->magic))) != 0)
		return luge_problem_set(problem, "%s is %s; name a .luge file, or a folder of them",
					trace->path,
					size ? "not a luge trace" : "empty, and so no trace");
	if (header->major > LUGE_FORMAT_MAJOR) {
		luge_problem_set(
			problem,
			"%s has format version %u, and this luge reads up to %u; use a newer luge",
			trace->path, header->major, LUGE_FORMAT_MAJOR);
		return -ENOTSUP;
	}
	trace->major = header->major;
	trace->minor = header->minor;
	loader->chunks.committed_bytes = LUGE_MAX(header->committed_bytes, LUGE_HEADER_BYTES);
	trace->file_bytes = (uint64_t)status.st_size;
	if (header->flags & LUGE_HEADER_BOUNDED)
		trace->file_bytes = LUGE_MIN(trace->file_bytes, loader->chunks.committed_bytes);
	loader->chunks.file_bytes = trace->file_bytes;
	trace->is_summed = header->flags & LUGE_HEADER_SUMMED;
	return 0;
}

static int read_chunks(struct luge_loader *loader, uint64_t index_offset,
		       struct luge_problem *problem)
{
	int error = luge_loader_read_index(loader, index_offset);

	if (!error)
		error = luge_loader_scan(loader);
	if (error == -EFBIG)
		luge_problem_set(
			problem,
			"%s has more than %s of function names, which is luge's limit; instrument less",
			loader->trace->path, luge_human_size(LUGE_ALL_NAMES_MAX_BYTES).text);
	return error;
}

static void take_ending(struct luge_tracefile *trace, const struct luge_header *header)
{
	trace->ending = header->ending <= LUGE_ENDING_DETACH ? header->ending : LUGE_ENDING_UNKNOWN;
	trace->status = header->status;
	trace->is_partial = header->flags & LUGE_HEADER_PARTIAL;
	trace->process_count = trace->is_summed ? header->processes : 1;
	trace->stop_cause = header->stop_cause;
	trace->stop_errno = header->stop_errno;
	trace->untraced_children = header->untraced_children;
	trace->snapshots_written = header->snapshots_written;
	trace->triggers_held_back = header->snapshots_held_back;
	trace->missed = header->missed;
	trace->shortages = header->shortages;
	trace->sampling = header->sampling;
	trace->costs = header->costs;
	trace->overwritten_events = trace->forgotten_events = header->forgotten_events;
	/* Without a stop or a thread that had no ring, anything in the lost counters is damage. */
	if (!header->stop_cause && !trace->is_summed && !trace->shortages.threads_without_ring)
		return;
	for (size_t i = 0; i < LUGE_LOST_COUNTERS; i++)
		trace->late_events += header->lost[i].events;
}

static void measure_duration(const struct luge_loader *loader, const struct luge_header *header)
{
	struct luge_tracefile *trace = loader->trace;
	uint64_t last_ns = luge_loader_last_ns(loader);
	uint64_t end_ns = trace->ending ? header->end_ns - trace->process.start.ns : 0;

	if (loader->anchors.count) {
		uint64_t anchor_ns = luge_tracefile_anchor_ns(
			trace, loader->anchors.items[loader->anchors.count - 1]);

		last_ns = LUGE_MAX(last_ns, anchor_ns);
	}
	/* No process runs for a century, or ends before it starts: the header is damaged. */
	trace->duration_ns = end_ns < LUGE_TRACEFILE_MAX_NS ? LUGE_MAX(end_ns, last_ns) : last_ns;
	if (luge_tracefile_is_cut(trace))
		trace->duration_ns = trace->cut.duration_ns;
}

/* A snapshot is taken just after its trigger, and so in the counter's last era. */
static void make_trigger_even(struct luge_tracefile *trace)
{
	struct luge_snapshot_record *record = &trace->snapshot.record;
	struct luge_anchor exit = {record->exit_ticks, UINT64_MAX};
	struct luge_slot call[] = {luge_slot_make(LUGE_SLOT_ENTRY, 0, record->entry_ticks),
				   luge_slot_make(LUGE_SLOT_EXIT, 0, record->exit_ticks)};

	luge_timebase_convert(&trace->timebase, exit, call, LUGE_COUNT_OF(call));
	record->exit_ticks = luge_timebase_anchor(&trace->timebase, exit);
	record->entry_ticks = luge_slot_whole_ticks(&call[0], record->exit_ticks);
}

static void measure_trigger(struct luge_tracefile *trace)
{
	struct luge_tracefile_snapshot *snapshot = &trace->snapshot;
	const struct luge_snapshot_record *record = &snapshot->record;
	uint64_t entry_ns = luge_tracefile_ns(trace, record->entry_ticks, record->entry_ticks);
	uint64_t exit_ns = luge_tracefile_ns(trace, record->exit_ticks, record->exit_ticks);
	uint64_t first_ns = exit_ns;
	struct luge_runs runs;

	luge_runs_open(&runs, trace);
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct luge_tracefile_thread *thread = &trace->threads.items[i];
		uint64_t ticks;

		if (thread->serial != record->thread_serial)
			continue;
		ticks = thread->first_sequence ? luge_runs_first_ticks(&runs, thread)
					       : record->entry_ticks;
		if (ticks != UINT64_MAX)
			first_ns = luge_tracefile_ns(trace, ticks, ticks);
	}
	luge_runs_close_into(&runs, trace);
	snapshot->call_ns = exit_ns - LUGE_MIN(exit_ns, entry_ns);
	snapshot->covered_ns = LUGE_MIN(snapshot->call_ns, exit_ns - LUGE_MIN(exit_ns, first_ns));
}

static int by_serial(const void *left, const void *right)
{
	const struct luge_tracefile_thread *a = left, *b = right;

	return (a->serial > b->serial) - (a->serial < b->serial);
}

static void warn_of_shortages(struct luge_tracefile *trace)
{
	const struct luge_shortages *shortages = &trace->shortages;
	struct luge_problem cause;

	luge_stop_describe(&cause, shortages->cause, -(int)(shortages->error & 0xffff));
	if (shortages->threads_without_ring)
		luge_tracefile_warn(trace, "%s thread%s had no ring, and %s events are missing: %s",
				    luge_human_count(shortages->threads_without_ring).text,
				    luge_plural(shortages->threads_without_ring),
				    luge_human_count(trace->late_events).text, cause.text);
	if (shortages->small_rings)
		luge_tracefile_warn(trace,
				    "%s thread%s kept less history than LUGE_BUFFER allows: %s",
				    luge_human_count(shortages->small_rings).text,
				    luge_plural(shortages->small_rings), cause.text);
}

static void warn_of_losses(struct luge_loader *loader)
{
	struct luge_tracefile *trace = loader->trace;
	uint64_t in_gaps = 0;
	struct luge_problem stop;

	for (size_t i = 0; i < trace->threads.count; i++) {
		trace->event_count += trace->threads.items[i].event_count;
		trace->overwritten_events += trace->threads.items[i].overwritten_events;
		in_gaps += trace->threads.items[i].lost_events;
	}
	if (loader->chunks.committed_bytes > trace->file_bytes) {
		trace->is_damaged = true;
		luge_tracefile_warn(
			trace,
			"it is cut at byte %llu, before its end at %llu; what came before is sound, so copy it again for the rest",
			(unsigned long long)trace->file_bytes,
			(unsigned long long)loader->chunks.committed_bytes);
	}
	trace->lost_events = in_gaps + trace->late_events;
	luge_tracefile_got_memory(trace, !luge_tracefile_warn_of_gaps(trace));
	if (trace->stop_cause) {
		luge_stop_describe(&stop, trace->stop_cause, -(int)(trace->stop_errno & 0xffff));
		luge_tracefile_warn(trace, "recording stopped, and %s later events are missing: %s",
				    luge_human_count(trace->late_events).text, stop.text);
	}
	warn_of_shortages(trace);
	if (trace->is_summed && !trace->stop_cause && trace->late_events &&
	    !trace->shortages.threads_without_ring)
		luge_tracefile_warn(trace, "%s events were missing from the files that it adds up",
				    luge_human_count(trace->late_events).text);
	if (trace->untraced_children)
		luge_tracefile_warn(
			trace,
			"%u forked child process(es) could not create a trace and ran untraced; set LUGE_OUTPUT to a folder that they can write, or to unix: and a socket of luge collect that they can reach",
			trace->untraced_children);
	for (size_t i = 0; i < LUGE_MIN(trace->unmatched_patterns.count, UNMATCHED_WARNINGS_MAX);
	     i++)
		luge_tracefile_warn(trace, LUGE_UNMATCHED_MESSAGE,
				    trace->unmatched_patterns.items[i]);
}

static void read_counts_or_profile(struct luge_loader *loader)
{
	struct luge_tracefile *trace = loader->trace;

	if (!luge_tracefile_got_memory(trace, !luge_profile_merge_init(&trace->profile)))
		return;
	if (trace->process.mode == LUGE_MODE_COUNT)
		luge_loader_read_counters(loader);
	else
		luge_loader_read_profiles(loader);
	trace->event_count = trace->profile.event_count;
}

static int load(struct luge_loader *loader, struct luge_problem *problem)
{
	struct luge_tracefile *trace = loader->trace;
	struct luge_header header;
	int error;

	trace->is_live = luge_tracefile_is_live(loader->chunks.fd);
	error = read_header(loader, &header, problem);
	if (!error)
		error = read_chunks(loader, trace->major > 1 ? header.index_offset : 0, problem);
	if (error)
		return error;
	luge_loader_read_rings(loader);
	if (trace->is_live) {
		error = read_header(loader, &header, problem);
		error = error ? error : read_chunks(loader, 0, problem);
	}
	luge_loader_add_anchor(loader, loader->sieve.held);
	luge_loader_read_change_log(loader);
	trace->read_bytes = loader->chunks.offset;
	take_ending(trace, &header);
	luge_tracefile_got_memory(trace, !luge_tracefile_find_kin(trace));
	luge_loader_attach_rings(loader);
	if (trace->threads.count)
		qsort(trace->threads.items, trace->threads.count, sizeof(*trace->threads.items),
		      by_serial);
	warn_of_losses(loader);
	luge_loader_calibrate(loader);
	luge_loader_sort_changes(loader);
	luge_objects_make_even(trace);
	measure_duration(loader, &header);
	/* Thousandths of ticks give thousandths of nanoseconds. */
	trace->event_ps = luge_tracefile_span_ns(trace, trace->event_milliticks);
	if (trace->costs.event_factor)
		trace->event_ps = trace->event_ps * trace->costs.event_factor / LUGE_COSTS_UNIT;
	if (luge_tracefile_level(trace) != LUGE_DATA_CALLS)
		read_counts_or_profile(loader);
	luge_loader_sum_off_periods(loader);
	luge_loader_sum_disabled(loader);
	if (luge_tracefile_has_trigger(trace)) {
		make_trigger_even(trace);
		measure_trigger(trace);
	}
	return trace->lacks_memory ? -ENOMEM : error;
}

int luge_tracefile_load(struct luge_tracefile *trace, const char *path,
			struct luge_problem *problem)
{
	struct luge_loader loader = {
		.trace = trace,
		.chunks = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
			   .offset = LUGE_HEADER_BYTES},
		.threads_by_serial.allocator = &luge_libc_allocator,
		.max_paths = LUGE_PATHS_MAX,
	};
	int error = -errno;

	*trace = (struct luge_tracefile){.path = strdup(path),
					 .change_log.allocator = &luge_libc_allocator,
					 .host = "",
					 .machine = "",
					 .executable = "",
					 .version = ""};
	if (loader.chunks.fd < 0) {
		luge_problem_set(problem, "cannot open %s: %s; %s", path, luge_error_text(error),
				 error == -EACCES
					 ? "a trace is private to the user who recorded it"
					 : "name a .luge file, or make one with luge record");
		return error;
	}
	loader.unpacker = luge_unpacker_create();
	error = trace->path && loader.unpacker ? load(&loader, problem) : -ENOMEM;
	if (error == -ENOMEM)
		luge_problem_set(problem, "out of memory while reading %s", path);

	close(loader.chunks.fd);
	luge_chunks_release(&loader.chunks);
	luge_unpacker_destroy(loader.unpacker);
	luge_map_release(&loader.threads_by_serial);
	for (size_t i = 0; i < loader.rings.count; i++)
		free(loader.rings.items[i].copy);
	free(loader.rings.items);
	free(loader.extents.items);
	free(loader.slabs.items);
	free(loader.journals.items);
	free(loader.changes.items);
	free(loader.change_logs.items);
	free(loader.disabled_ranges.items);
	free(loader.anchors.items);
	free(loader.last_slots.items);
	return error;
}
