/* Loads and walks a trace file, and merges it if it has counts or a profile. */
#include <sys/mman.h>
#include <unistd.h>

#include "format/change_log.h"
#include "format/chunk.h"
#include "fuzz.h"
#include "lib/analysis/flat_profile.h"
#include "lib/load/search.h"
#include "lib/reader/walk.h"
#include "lib/write/merge.h"

enum {
	/* Merging takes memory for every function that a module claims to have. */
	MERGED_FUNCTIONS_MAX = 100000
};

static uint64_t open_calls, open_threads;

/* An entry is a size, a checksum, and that many bytes. */
static void reseal_entries(uint8_t *area, size_t size)
{
	for (uint32_t head[2]; size >= sizeof(head);) {
		memcpy(head, area, sizeof(head));
		size -= sizeof(head);
		if (!head[0] || head[0] > size)
			return;
		head[1] = luge_checksum(area + sizeof(head), head[0]);
		area = (uint8_t *)mempcpy(area, head, sizeof(head)) + head[0];
		size -= head[0];
	}
}

static void reseal_journals(uint8_t *file, size_t size, const struct luge_mapped_record *record)
{
	for (uint64_t area = 0; area < 2; area++) {
		uint64_t offset = record->state_offset + LUGE_STATE_BYTES +
				  area * (record->content_bytes / 2);

		if (offset < size)
			reseal_entries(file + offset, size - offset);
	}
}

static void reseal_change_log(uint8_t *file, size_t size, const struct luge_mapped_record *record)
{
	uint64_t commit, offset;
	unsigned area;
	size_t bytes;

	if (record->state_offset > size - sizeof(commit))
		return;
	memcpy(&commit, file + record->state_offset, sizeof(commit));
	area = luge_change_log_area(commit);
	bytes = luge_change_log_bytes(commit);
	offset = record->state_offset + LUGE_STATE_BYTES + area * (record->content_bytes / 2);
	if (!commit || offset > size || bytes > size - offset)
		return;
	commit = luge_change_log_commit(file + offset, bytes, area);
	memcpy(file + record->state_offset, &commit, sizeof(commit));
}

/* Mends the checksums, or hardly any mutation would get past them. A bad magic stays damage. */
static void reseal(uint8_t *file, size_t size)
{
	for (uint64_t offset = LUGE_HEADER_BYTES; offset + sizeof(struct luge_chunk) <= size;) {
		struct luge_chunk *chunk = (void *)(file + offset);

		if (chunk->magic != LUGE_CHUNK_MAGIC ||
		    chunk->payload_bytes > size - offset - sizeof(*chunk)) {
			offset += LUGE_CHUNK_ALIGNMENT;
			continue;
		}
		luge_chunk_seal(chunk, chunk->type, chunk->payload_bytes, chunk->mapped_bytes);
		offset += luge_chunk_span(chunk);
		if (chunk->payload_bytes < sizeof(struct luge_mapped_record))
			continue;
		if (chunk->type == LUGE_CHUNK_PROFILE)
			reseal_journals(file, size, (const void *)(chunk + 1));
		else if (chunk->type == LUGE_CHUNK_CHANGE_LOG)
			reseal_change_log(file, size, (const void *)(chunk + 1));
	}
}

static void on_enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)visitor;
	REQUIRE(call->depth == (parent ? parent->depth + 1 : 0));
	REQUIRE(!parent || parent->start_ns <= call->start_ns);
	open_calls++;
}

static void on_leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)visitor;
	(void)parent;
	REQUIRE(open_calls--);
	REQUIRE(call->start_ns <= call->end_ns);
	REQUIRE(call->duration_ns <= call->end_ns - call->start_ns);
	REQUIRE(call->self_ns <= call->duration_ns);
}

static void on_thread_begin(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			    const struct luge_tracefile_thread *thread)
{
	(void)visitor;
	(void)trace;
	(void)thread;
	open_threads++;
}

static void on_thread_end(struct luge_visitor *visitor)
{
	(void)visitor;
	REQUIRE(open_threads--);
	REQUIRE(open_threads || !open_calls);
}

/* Checks sums, which a visitor is not given. */
struct sum_checker {
	struct luge_analysis analysis;
	LUGE_ARRAY(uint32_t) path; /* the functions that lead to the latest sum, and its own */
};

static int check_sums(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct sum_checker *checker = LUGE_CONTAINER_OF(analysis, struct sum_checker, analysis);

	for (const struct luge_item *item = batch.items; item < batch.items + batch.count; item++) {
		const struct luge_call_sum *sum = item->sum;

		if (item->kind != LUGE_ITEM_SUM)
			continue;
		REQUIRE(item->depth <= checker->path.count);
		REQUIRE(sum->caller ==
			(item->depth ? checker->path.items[item->depth - 1] : LUGE_NO_FUNCTION));
		REQUIRE(sum->self_ns <= sum->total_ns && sum->min_ns <= sum->max_ns);
		REQUIRE(sum->is_placed || (!item->depth && !sum->total_ns));
		checker->path.count = item->depth;
		*LUGE_PUSH(&checker->path) = item->function;
	}
	return 0;
}

static void require_same_figures(const struct luge_figures *a, const struct luge_figures *b)
{
	REQUIRE(a->calls == b->calls && a->total_ns == b->total_ns && a->self_ns == b->self_ns);
	REQUIRE(a->tracer_ps == b->tracer_ps && a->durations.count == b->durations.count);
	REQUIRE(a->durations.min == b->durations.min && a->durations.max == b->durations.max);
	REQUIRE(!a->durations.count ||
		luge_histogram_percentile(&a->durations, 99) <= a->durations.max);
}

/* A read in tiny parts gives what a read in none does. Returns the number of calls. */
static uint64_t sum_up(struct luge_recording *recording, struct luge_selection *selection)
{
	struct luge_reading whole = {recording, selection, .min_part_slots = UINT64_C(1) << 60};
	struct luge_reading parts = {recording, selection, .min_part_slots = 1};
	struct luge_flat_profile of_whole = {0}, of_parts = {0};
	uint64_t calls;

	REQUIRE(!luge_flat_profile_read(&of_whole, &whole, NULL));
	REQUIRE(!luge_flat_profile_read(&of_parts, &parts, NULL));
	calls = whole.findings.totals.calls;
	REQUIRE(!memcmp(&whole.findings.totals, &parts.findings.totals,
			sizeof(struct luge_totals)));
	REQUIRE(of_whole.groups.count == of_parts.groups.count);
	for (size_t i = 0; i < of_whole.groups.count; i++)
		require_same_figures(&of_whole.groups.items[i], &of_parts.groups.items[i]);
	luge_flat_profile_release(&of_whole);
	luge_flat_profile_release(&of_parts);
	luge_findings_release(&whole.findings);
	luge_findings_release(&parts.findings);
	return calls;
}

/* Returns the number of calls. */
static uint64_t walk(struct luge_recording *recording, struct luge_selection *selection)
{
	static const struct luge_analysis_ops ops = {.add = check_sums};
	struct luge_visitor visitor = {.thread_begin = on_thread_begin,
				       .enter = on_enter,
				       .leave = on_leave,
				       .thread_end = on_thread_end};
	struct luge_reading reading = {.recording = recording, .selection = selection};
	struct sum_checker checker = {.analysis = {&ops}};
	uint64_t calls;

	REQUIRE(!luge_walk(&reading, NULL, &visitor));
	calls = reading.findings.totals.calls;
	if (luge_tracefile_level(recording->traces.items) != LUGE_DATA_CALLS)
		REQUIRE(!luge_read(&reading, &(struct luge_query){0}, NULL, &checker.analysis));
	REQUIRE(sum_up(recording, selection) == calls);
	luge_findings_release(&reading.findings);
	free(checker.path.items);
	return calls;
}

static void walk_twice(struct luge_recording *recording)
{
	uint64_t calls, lost_events = luge_recording_lost_events(recording);
	struct luge_selection selection;

	luge_selection_init(&selection);
	calls = walk(recording, &selection);
	selection.min_ns = 100;
	selection.from_ns = 1000;
	selection.max_depth = 3;
	/* A damaged sum can be any number, and their total can wrap. */
	REQUIRE(walk(recording, &selection) <= calls ||
		luge_tracefile_level(recording->traces.items) != LUGE_DATA_CALLS);
	REQUIRE(luge_recording_lost_events(recording) == lost_events);
	luge_selection_release(&selection);
}

static bool can_merge(const struct luge_tracefile *trace)
{
	uint64_t functions = 0;

	for (size_t i = 0; i < trace->modules.count; i++)
		functions += trace->modules.items[i].record.function_count;
	return luge_tracefile_level(trace) != LUGE_DATA_CALLS && functions < MERGED_FUNCTIONS_MAX;
}

/* Whatever was read, what is written of it is sound, and has the same calls and losses. */
static void merge(struct luge_recording *recording)
{
	FILE *out = fdopen(memfd_create("merged", 0), "w");
	struct luge_recording merged;
	struct luge_selection all;
	struct luge_problem problem;
	char *path;

	REQUIRE(out);
	path = luge_xasprintf("/proc/self/fd/%d", fileno(out));
	luge_merge_write(recording, out);
	REQUIRE(!fflush(out) && !luge_recording_load(&merged, &path, 1, NULL, &problem));
	REQUIRE(!merged.traces.items[0].is_damaged);
	luge_selection_init(&all);
	REQUIRE(sum_up(&merged, &all) == sum_up(recording, &all));
	luge_selection_release(&all);
	REQUIRE(luge_recording_lost_events(&merged) == luge_recording_lost_events(recording));
	luge_recording_release(&merged);
	fclose(out);
	free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("trace", 0);
	char *path = luge_xasprintf("/proc/self/fd/%d", fd);
	uint8_t *file = (uint8_t *)text_of(data, size);
	struct luge_recording recording;
	struct luge_problem problem;

	reseal(file, size);
	REQUIRE(fd >= 0 && write(fd, file, size) == (ssize_t)size);
	if (luge_recording_load(&recording, &path, 1, NULL, &problem) < 0) {
		REQUIRE(strstr(problem.text, path));
	} else {
		walk_twice(&recording);
		if (can_merge(recording.traces.items))
			merge(&recording);
	}
	luge_recording_release(&recording);
	free(file);
	free(path);
	close(fd);
	return 0;
}
