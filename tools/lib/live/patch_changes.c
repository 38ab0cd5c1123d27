#include "lib/live/patch_changes.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/live/mapped.h"

enum {
	COPY_ATTEMPTS_MAX = 1000
};

/*
 * Returns 0, -ENOMEM, -ENOENT if the chunk has no log yet, or -EBADMSG, which may be a race with
 * the agent.
 */
static int copy_log(const struct luge_view *view, uint64_t file_bytes, struct luge_bytes *log)
{
	uint64_t area_bytes = view->record.content_bytes / 2;
	uint64_t commit = 0, *copy;
	size_t bytes, words;

	luge_view_read(view, 0, &commit, 1);
	bytes = luge_change_log_bytes(commit);
	words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
	log->size = 0;
	if (!commit)
		return -ENOENT;
	if (bytes > LUGE_MIN(area_bytes, file_bytes))
		return -EBADMSG;
	copy = luge_bytes_extend(log, words * sizeof(uint64_t));
	if (!copy)
		return -ENOMEM;
	if (luge_view_read(view, LUGE_STATE_BYTES + luge_change_log_area(commit) * area_bytes, copy,
			   words) < words ||
	    commit != luge_change_log_commit(log->data, bytes, luge_change_log_area(commit))) {
		log->size = 0;
		return -EBADMSG;
	}
	log->size = bytes;
	return 0;
}

/* Uses the last chunk that has a log. */
static int copy_mapped_log(struct luge_loader *loader)
{
	struct luge_tracefile *trace = loader->trace;
	int error = -ENOENT;

	for (size_t i = loader->change_logs.count; i-- && error == -ENOENT;) {
		unsigned attempts = trace->is_live ? COPY_ATTEMPTS_MAX : 1;
		struct luge_view view;

		if (!luge_loader_view(loader, &loader->change_logs.items[i], &view))
			return -EBADMSG;
		do
			error = copy_log(&view, trace->file_bytes, &trace->change_log);
		while (error == -EBADMSG && --attempts);
		luge_view_close(&view);
	}
	return error == -ENOENT ? 0 : error;
}

/* The log replaces the patch change chunks, which hold only its first records. */
static int parse_log(struct luge_loader *loader)
{
	const struct luge_bytes *log = &loader->trace->change_log;
	struct luge_input input = {.data = log->data, .size = log->size};
	uint64_t ticks;

	luge_change_summary_read(&loader->change_summary, &input);
	for (struct luge_disabled_range range = {0}; luge_disabled_range_read(&range, &input);)
		LUGE_TRACEFILE_APPEND(loader->trace, &loader->disabled_ranges, range);
	ticks = loader->change_summary.last_ticks;
	loader->changes.count = 0;
	while (!input.failed && input.size) {
		if (LUGE_APPEND(&loader->changes, luge_patch_change_read(&input, ticks)) < 0)
			return -ENOMEM;
		ticks = loader->changes.items[loader->changes.count - 1].ticks;
	}
	return input.failed ? -EBADMSG : 0;
}

void luge_loader_read_change_log(struct luge_loader *loader)
{
	struct luge_tracefile *trace = loader->trace;
	int error = copy_mapped_log(loader);

	if (!error && trace->change_log.size)
		error = parse_log(loader);
	if (!error || !luge_tracefile_got_memory(trace, error != -ENOMEM))
		return;
	/* Without the log, an exit may belong to any entry, so no call can be shown as whole. */
	trace->is_damaged = true;
	luge_tracefile_warn(
		trace, "its record of starts, stops and muting is damaged, so all calls are cut");
	loader->change_summary = (struct luge_change_summary){0};
	loader->disabled_ranges.count = loader->changes.count = 0;
	LUGE_TRACEFILE_APPEND(
		trace, &loader->changes,
		(struct luge_patch_change){trace->process.start.ticks, .reason = LUGE_CHANGE_OFF});
}

/* Ignores a change to the state that already holds, and an off period that ended before a fork. */
static void add_on_or_off(struct luge_tracefile *trace, bool is_on, uint64_t ticks)
{
	size_t count = trace->off_periods.count;
	struct luge_off_period *last = count ? &trace->off_periods.items[count - 1] : NULL;
	bool was_off = last && last->on_ticks == LUGE_NEVER;

	if (!is_on && !was_off) {
		ticks = LUGE_MAX(ticks, last ? last->on_ticks : 0);
		LUGE_TRACEFILE_APPEND(trace, &trace->off_periods,
				      (struct luge_off_period){ticks, LUGE_NEVER});
	} else if (is_on && was_off && ticks <= trace->process.start.ticks) {
		trace->off_periods.count--;
	} else if (is_on && was_off) {
		last->on_ticks = LUGE_MAX(ticks, last->off_ticks);
	}
}

static void add_function_change(struct luge_tracefile *trace, struct luge_patch_change record)
{
	if (trace->function_changes.count)
		record.ticks = LUGE_MAX(
			record.ticks,
			trace->function_changes.items[trace->function_changes.count - 1].ticks);
	LUGE_TRACEFILE_APPEND(trace, &trace->function_changes, record);
}

/*
 * The summary's off periods become one, in which every call is cut. A function that is unpatched at
 * the summary's end gets a patch change there, which cuts its calls that are still open.
 */
static void add_summary(struct luge_loader *loader)
{
	struct luge_change_summary *summary = &loader->change_summary;
	struct luge_tracefile *trace = loader->trace;
	const struct luge_timebase *timebase = &trace->timebase;

	summary->first_off_ticks = luge_timebase_after(timebase, summary->first_off_ticks, 0);
	summary->changed_ticks =
		luge_timebase_after(timebase, summary->changed_ticks, summary->first_off_ticks);
	summary->last_ticks = luge_timebase_after(timebase, summary->last_ticks,
						  summary->off_count ? summary->changed_ticks : 0);
	trace->summary_end_ns = luge_tracefile_ns(trace, summary->last_ticks, summary->last_ticks);
	if (summary->off_count) {
		add_on_or_off(trace, false, summary->first_off_ticks);
		add_on_or_off(trace, !summary->is_off, summary->changed_ticks);
	}
	for (size_t i = 0; i < loader->disabled_ranges.count; i++) {
		const struct luge_disabled_range *range = &loader->disabled_ranges.items[i];

		if (range->state.reason)
			add_function_change(
				trace, (struct luge_patch_change){summary->last_ticks, range->first,
								  range->end - range->first,
								  range->state.reason, 0});
	}
}

void luge_loader_sort_changes(struct luge_loader *loader)
{
	struct luge_tracefile *trace = loader->trace;
	uint64_t ticks = 0;

	for (size_t i = 0; i < trace->changes.count; i++) {
		struct luge_patch_change *record = &trace->changes.items[i];

		record->ticks = ticks = luge_timebase_after(&trace->timebase, record->ticks, ticks);
	}
	if (loader->change_summary.record_count)
		add_summary(loader);
	loader->summary_change_count = trace->function_changes.count;
	ticks = loader->change_summary.last_ticks;
	for (size_t i = 0; i < loader->changes.count; i++) {
		struct luge_patch_change *record = &loader->changes.items[i];

		record->ticks = ticks = luge_timebase_after(&trace->timebase, record->ticks, ticks);
		if (record->reason == LUGE_CHANGE_LLVM || record->reason > LUGE_CHANGE_BEGUN)
			continue;
		if (record->reason <= LUGE_CHANGE_ON)
			add_on_or_off(trace, record->reason == LUGE_CHANGE_ON, ticks);
		else
			add_function_change(trace, *record);
		loader->last_change_ticks = LUGE_MAX(loader->last_change_ticks, ticks);
	}
}

void luge_loader_sum_off_periods(struct luge_loader *loader)
{
	const struct luge_change_summary *summary = &loader->change_summary;
	struct luge_tracefile *trace = loader->trace;
	uint64_t merged_ticks = summary->changed_ticks - summary->first_off_ticks;
	uint64_t recorded_ns = luge_tracefile_span_ns(
		trace, merged_ticks - LUGE_MIN(merged_ticks, summary->total_off_ticks));

	for (size_t i = 0; i < trace->off_periods.count; i++) {
		const struct luge_off_period *period = &trace->off_periods.items[i];
		uint64_t off_ns = luge_tracefile_ns(trace, period->off_ticks, period->off_ticks);
		uint64_t on_ns =
			period->on_ticks == LUGE_NEVER
				? trace->duration_ns
				: luge_tracefile_ns(trace, period->on_ticks, period->on_ticks);

		trace->off_ns += on_ns - LUGE_MIN(on_ns, off_ns);
	}
	trace->off_count = trace->off_periods.count;
	if (summary->off_count) {
		trace->off_count += summary->off_count - 1;
		trace->off_ns -= LUGE_MIN(trace->off_ns, recorded_ns);
	}
}
