#include "lib/write/merge.h"

#include <stdlib.h>
#include <string.h>

#include "lib/trace/profile_merge.h"
#include "lib/write/chunks.h"
#include "lib/write/metadata.h"
#include "lib/write/profile.h"

struct merger {
	struct luge_translation translation;
	struct luge_merged_metadata metadata;
	struct luge_profile profile;
	struct luge_header header;
	struct luge_bytes chunks;
	struct luge_map warnings; /* by a hash of their text */
};

static struct merger *merger_of(struct luge_translation *translation)
{
	return LUGE_CONTAINER_OF(translation, struct merger, translation);
}

static uint32_t new_id(struct luge_translation *translation, uint32_t id)
{
	return luge_merged_metadata_id(&merger_of(translation)->metadata, id);
}

static uint64_t to_ns(struct luge_translation *translation, uint64_t ticks)
{
	return luge_tracefile_span_ns(merger_of(translation)->metadata.latest, ticks);
}

/* Over all events; 0 if a file has no cost. */
static uint64_t mean_event_ps(const struct luge_recording *recording)
{
	double events = 0, ps = 0;

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		if (!trace->event_ps)
			return 0;
		if (trace->is_superseded)
			continue;
		events += (double)trace->event_count;
		ps += (double)trace->event_count * (double)trace->event_ps;
	}
	return events > 0 ? (uint64_t)(ps / events) : 0;
}

/* In nanoseconds. A gap keeps its length, but has no place in a sum. Returns the period. */
static uint64_t merge_sampling(struct luge_sampling *merged, const struct luge_recording *recording)
{
	struct luge_sampling_summary summary = {0};

	for (size_t i = 0; i < recording->traces.count; i++)
		luge_sampling_add(&summary, &recording->traces.items[i]);
	*merged = (struct luge_sampling){.sample_count = summary.samples,
					 .sample_ticks = summary.sampled_ns,
					 .gap_count = summary.gap_count,
					 .gap_ticks = summary.gap_ns};
	for (size_t i = 0; i < LUGE_SAMPLING_GAPS_KEPT; i++)
		merged->longest_gaps[i].to_ticks = summary.longest_gaps_ns[i];
	return summary.coarsest_ns;
}

static void merge_waits(struct luge_tracefile *merged, const struct luge_recording *recording)
{
	merged->unmeasured_ns = 0;
	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		merged->has_waits &= trace->has_waits;
		merged->unmeasured_ns += trace->is_superseded ? 0 : trace->unmeasured_ns;
	}
}

static void put_process(struct merger *merger, const struct luge_recording *recording)
{
	const struct luge_tracefile *first = recording->traces.items;
	struct luge_tracefile described = *first;
	struct luge_process_record record = {.pid = first->process.pid,
					     .parent_pid = first->process.parent_pid,
					     .mode = first->process.mode,
					     .clock = LUGE_CLOCK_MONOTONIC,
					     .start_unix_ns = first->process.start_unix_ns};

	/* The merged file's ticks are nanoseconds. */
	described.event_milliticks = mean_event_ps(recording);
	described.sample_period_ns = merge_sampling(&merger->header.sampling, recording);
	merge_waits(&described, recording);
	merger->metadata.has_samples = described.sample_period_ns;
	luge_put_process(&merger->chunks, &record, &described);
}

/* A warning that many inputs share is kept once, unless it is about damage. */
static void put_warning(struct merger *merger, const struct luge_tracefile *trace, const char *text)
{
	char *warning = luge_xasprintf("from %s: %s", trace->path, text);
	const char *essence = trace->is_damaged ? warning : text;
	uint32_t *times = luge_check_alloc(
		luge_map_insert(&merger->warnings, luge_hash_bytes(0, essence, strlen(essence))));

	if (!(*times)++)
		luge_put_warning(&merger->chunks, warning);
	free(warning);
}

static void add_trace(struct merger *merger, const struct luge_tracefile *trace)
{
	luge_merged_metadata_add(&merger->metadata, trace);
	if (luge_profile_merge(&merger->profile, &trace->profile, &merger->translation) < 0)
		luge_fail_out_of_memory();
	merger->header.processes += trace->process_count;
	merger->header.lost[0].events += trace->lost_events;
	if (luge_tracefile_may_lack_calls(trace))
		merger->header.flags |= LUGE_HEADER_PARTIAL;
	for (size_t i = 0; i < trace->warnings.count; i++)
		put_warning(merger, trace, trace->warnings.items[i]);
	if (trace->off_periods.count)
		put_warning(
			merger, trace,
			"recording was stopped for a part of the run; calls in that time are missing");
}

struct luge_merge_totals luge_merge_write(const struct luge_recording *recording, FILE *out)
{
	const struct luge_tracefile *first = recording->traces.items;
	struct merger merger = {.translation = {new_id, to_ns},
				.header = {.flags = LUGE_HEADER_BOUNDED | LUGE_HEADER_SUMMED},
				.chunks.allocator = &luge_libc_allocator,
				.warnings.allocator = &luge_libc_allocator};
	struct luge_merge_totals totals = {0};

	luge_merged_metadata_init(&merger.metadata);
	if (luge_profile_merge_init(&merger.profile) < 0)
		luge_fail_out_of_memory();
	put_process(&merger, recording);
	for (size_t i = 0; i < recording->traces.count; i++) {
		if (!recording->traces.items[i].is_superseded)
			add_trace(&merger, &recording->traces.items[i]);
	}
	luge_merged_metadata_put(&merger.metadata, &merger.chunks);
	luge_put_profile(&merger.chunks, LUGE_HEADER_BYTES, first->process.mode, &merger.profile);
	luge_write_header(&merger.header, merger.chunks.size, out);
	fwrite(merger.chunks.data, 1, merger.chunks.size, out);

	totals.calls = luge_profile_count_calls(&merger.profile);
	totals.processes = merger.header.processes;
	luge_map_release(&merger.warnings);
	luge_bytes_release(&merger.chunks);
	luge_profile_release(&merger.profile);
	luge_merged_metadata_release(&merger.metadata);
	return totals;
}
