#include "lib/live/profile_replay.h"

#include <errno.h>
#include <stdlib.h>

#include "calls/journal.h"
#include "lib/live/mapped.h"
#include "lib/live/moved_paths.h"
#include "lib/trace/runs.h"
#include "lib/util/now.h"

enum {
	COPY_ATTEMPTS_MAX = 1000
};

struct profile_replay {
	struct luge_loader *loader;
	struct luge_calls calls;
	struct luge_profiler profiler;
	/* No slot is missing between the profiler's state and the end of the trace. */
	bool is_whole;
};

/* Returns false if memory has run out, now or earlier. The profiler must then not be used. */
static bool check_memory(const struct profile_replay *replay, int error)
{
	luge_tracefile_got_memory(replay->loader->trace, error != -ENOMEM);
	return !replay->loader->trace->lacks_memory;
}

static uint64_t read_word(const struct luge_view *view, size_t offset)
{
	uint64_t word = 0;

	return luge_view_read(view, offset, &word, 1) ? word : 0;
}

static uint64_t read_commit(const struct luge_view *view)
{
	return read_word(view, offsetof(struct luge_profile_state, commit));
}

static uint32_t generation_of(uint64_t commit)
{
	return (uint32_t)(commit >> 32);
}

static uint32_t size_of(uint64_t commit)
{
	return (uint32_t)commit;
}

/*
 * Copies the journal's current area, which the agent only appends to until it reuses it two
 * generations later. Returns 0, -EAGAIN, -ENOMEM, or -EBADMSG with as much as there is.
 */
static int copy_journal(const struct luge_loader *loader, const struct luge_view *view,
			struct luge_bytes *journal)
{
	uint64_t area_bytes = view->record.content_bytes / 2;
	uint64_t commit = read_commit(view);
	size_t bytes =
		(size_t)LUGE_MIN(LUGE_MIN(size_of(commit), area_bytes), loader->chunks.file_bytes);
	size_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
	uint64_t *copy;

	journal->size = 0;
	copy = luge_bytes_extend(journal, words * sizeof(uint64_t));
	if (!copy)
		return -ENOMEM;
	words = luge_view_read(view, LUGE_STATE_BYTES + generation_of(commit) % 2 * area_bytes,
			       copy, words);
	journal->size = LUGE_MIN(bytes, words * sizeof(uint64_t));
	if (generation_of(read_commit(view)) != generation_of(commit))
		return -EAGAIN;
	return journal->size < size_of(commit) ? -EBADMSG : 0;
}

static void read_journal(struct profile_replay *replay, const struct luge_mapped_record *record)
{
	struct luge_bytes journal = {.allocator = &luge_libc_allocator};
	struct luge_tracefile *trace = replay->loader->trace;
	struct luge_view view;
	int error = -EAGAIN;

	replay->is_whole = false;
	if (!luge_loader_view(replay->loader, record, &view))
		return;
	for (unsigned i = 0; i < COPY_ATTEMPTS_MAX && error == -EAGAIN; i++)
		error = copy_journal(replay->loader, &view, &journal);
	luge_view_close(&view);
	if (error == -EAGAIN) {
		luge_tracefile_warn(
			trace,
			"a thread is left out: it rewrote its profile faster than luge could copy it; try again");
	} else if (check_memory(replay, error)) {
		int read_error = luge_journal_read(&replay->profiler, journal.data, journal.size);

		check_memory(replay, read_error);
		replay->is_whole = !error && !read_error;
		if (!replay->is_whole)
			luge_warn_of_damage(trace, record->state_offset,
					    record->state_offset + LUGE_STATE_BYTES +
						    record->content_bytes);
	}
	luge_bytes_release(&journal);
}

static const struct luge_patch_change *next_change(const struct profile_replay *replay)
{
	uint64_t passed = replay->profiler.progress.change_count -
			  replay->loader->change_summary.record_count;

	return passed < replay->loader->changes.count ? &replay->loader->changes.items[passed]
						      : NULL;
}

static void feed(struct profile_replay *replay, struct luge_anchor anchor, struct luge_slot *slots,
		 size_t count)
{
	const struct luge_timebase *timebase = &replay->loader->trace->timebase;
	uint64_t anchor_ticks = luge_timebase_anchor(timebase, anchor);

	luge_timebase_convert(timebase, anchor, slots, count);
	while (count) {
		const struct luge_patch_change *change = next_change(replay);
		size_t before =
			change ? luge_slots_before(slots, count, anchor_ticks, change->ticks)
			       : count;

		if (!check_memory(replay, luge_profiler_feed(&replay->profiler, slots, before)))
			return;
		if (before < count)
			luge_profiler_pass_change(&replay->profiler, change);
		slots += before;
		count -= before;
	}
}

/*
 * Counts the tail as lost: without the calls that were open at its start, its calls would go to the
 * wrong paths.
 */
static void lose_tail(struct profile_replay *replay, const struct luge_loaded_ring *ring)
{
	struct luge_tracefile *trace = replay->loader->trace;

	trace->lost_events += ring->tail_events;
	replay->is_whole = false;
	trace->is_damaged = true;
	luge_tracefile_warn(trace, "calls of thread %u are missing, since a part of its profile is",
			    ring->state.thread.tid);
}

static void replay_tail(struct profile_replay *replay, const struct luge_loaded_ring *ring)
{
	const struct luge_profiler_progress *progress = &replay->profiler.progress;
	const struct luge_tracefile_tail *tail = &ring->tail;
	uint32_t serial = ring->state.thread.serial;
	bool is_begun = serial == progress->thread_serial;
	uint64_t replayed = is_begun ? progress->sequence : 0;
	struct luge_slot *slots;

	if (!is_begun && serial <= progress->latest_serial)
		return;
	if (tail->sequence > replayed) {
		lose_tail(replay, ring);
		return;
	}
	if (!is_begun &&
	    (!check_memory(replay,
			   luge_profiler_end_thread(&replay->profiler, progress->last_ticks)) ||
	     !check_memory(replay, luge_profiler_begin_thread(&replay->profiler, serial))))
		return;
	slots = luge_tracefile_calloc(replay->loader->trace, LUGE_BUFFER_MAX_SLOTS, sizeof(*slots));
	for (uint64_t next = replayed - tail->sequence, count = 1;
	     next < tail->count && count && !replay->loader->trace->lacks_memory; next += count) {
		count = luge_tail_read(replay->loader->chunks.fd, tail, next, slots);
		feed(replay, tail->anchor, slots, (size_t)count);
	}
	free(slots);
}

static uint64_t end_ticks(const struct luge_tracefile *trace)
{
	double ticks = (double)trace->duration_ns / trace->ns_per_tick;

	return trace->process.start.ticks +
	       (ticks < (double)LUGE_TRACEFILE_MAX_NS ? (uint64_t)ticks : 0);
}

/* After its last event, a thread is known to be blocked only if it is in a blocking library call.
 */
static void wait_until_end(struct luge_tracefile *trace, struct luge_profiler *profiler)
{
	int64_t ticks = luge_ticks_since(end_ticks(trace), profiler->progress.last_ticks);
	uint64_t ns = luge_tracefile_span_ns(trace, (uint64_t)LUGE_MAX(ticks, 0));

	if (luge_calls_are_blocked(profiler->calls))
		luge_profiler_add_wait(profiler, (struct luge_wait){.blocked_ns = ns});
	else if (profiler->calls->stacks.own.depth && !profiler->progress.is_off)
		trace->unmeasured_ns += ns;
}

/* Calls are left open only if the thread's end is known. Otherwise they end at its last slot. */
static void end_thread(struct profile_replay *replay)
{
	struct luge_tracefile *trace = replay->loader->trace;
	struct luge_profiler *profiler = &replay->profiler;
	bool is_known = replay->is_whole && !trace->stop_cause && trace->facts;

	for (const struct luge_patch_change *change; is_known && (change = next_change(replay));)
		luge_profiler_pass_change(profiler, change);
	if (is_known && trace->has_waits)
		wait_until_end(trace, profiler);
	check_memory(replay,
		     luge_profiler_end_thread(profiler, is_known ? end_ticks(trace)
								 : profiler->progress.last_ticks));
}

/*
 * Converts the journal's raw ticks to even ones. A ring with no journal has passed no patch change.
 */
static void prepare_progress(const struct luge_loader *loader, const struct luge_loaded_ring *ring,
			     struct luge_profiler_progress *progress)
{
	const struct luge_change_summary *summary = &loader->change_summary;
	struct luge_slot last = luge_slot_make(LUGE_SLOT_EXIT, 0, progress->last_ticks);

	if (progress->last_ticks && ring && ring->is_read) {
		luge_timebase_convert(&loader->trace->timebase, ring->tail.anchor, &last, 1);
		progress->last_ticks = luge_slot_ticks(&last);
	}
	if (progress->change_count < summary->record_count) {
		progress->change_count = summary->record_count;
		progress->is_off = summary->is_off;
	}
}

/* Either may be NULL. Returns how many of the ring's threads may have run coroutines. */
static uint64_t add_profile(struct luge_loader *loader, const struct luge_mapped_record *journal,
			    const struct luge_loaded_ring *ring)
{
	struct profile_replay replay = {.loader = loader, .is_whole = true};
	struct luge_tracefile *trace = loader->trace;
	uint64_t runner_count = 0;

	if (check_memory(&replay, luge_profiler_init(&replay.profiler, &replay.calls,
						     &luge_libc_allocator, loader->max_paths)) &&
	    journal)
		read_journal(&replay, journal);
	prepare_progress(loader, ring, &replay.profiler.progress);
	if (!trace->lacks_memory && ring && ring->is_read)
		replay_tail(&replay, ring);
	if (!trace->lacks_memory)
		end_thread(&replay);
	if (!trace->lacks_memory &&
	    check_memory(&replay,
			 luge_profile_merge(&trace->profile, &replay.profiler.profile, NULL)) &&
	    luge_has_coroutine_paths(&replay.profiler.profile))
		runner_count = replay.profiler.profile.thread_count;
	luge_calls_release(&replay.calls);
	luge_profiler_release(&replay.profiler);
	return runner_count;
}

/* Returns false if the chunk holds nothing. Its first commit comes after the offset is set. */
static bool read_ring_offset(struct luge_loader *loader, const struct luge_mapped_record *record,
			     uint64_t *offset)
{
	struct luge_view view;
	bool has_journal;

	if (!luge_loader_view(loader, record, &view))
		return false;
	has_journal = size_of(read_commit(&view));
	*offset = read_word(&view, offsetof(struct luge_profile_state, ring_offset));
	luge_view_close(&view);
	return has_journal;
}

static int offset_in_ring(const void *offset, const void *ring)
{
	uint64_t a = *(const uint64_t *)offset;
	uint64_t b = ((const struct luge_loaded_ring *)ring)->record.state_offset;

	return (a > b) - (a < b);
}

/* Extends a live profile to the present, since its open calls are still running. */
static void extend_to_now(struct luge_tracefile *trace)
{
	uint64_t now_ns = luge_now_ns(CLOCK_MONOTONIC);

	if (trace->facts && now_ns > trace->process.start.ns)
		trace->duration_ns = LUGE_MAX(trace->duration_ns, now_ns - trace->process.start.ns);
}

void luge_loader_read_profiles(struct luge_loader *loader)
{
	struct luge_map taken = {.allocator = &luge_libc_allocator}; /* by a ring's offset */
	uint64_t runner_count = 0;

	if (loader->trace->is_live && !loader->trace->ending)
		extend_to_now(loader->trace);
	for (size_t i = loader->journals.count; i--;) {
		const struct luge_mapped_record *journal = &loader->journals.items[i];
		uint64_t offset;

		if (!read_ring_offset(loader, journal, &offset) || luge_map_find(&taken, offset))
			continue;
		if (offset)
			luge_tracefile_got_memory(loader->trace, luge_map_insert(&taken, offset));
		runner_count += add_profile(
			loader, journal,
			loader->rings.count
				? bsearch(&offset, loader->rings.items, loader->rings.count,
					  sizeof(*loader->rings.items), offset_in_ring)
				: NULL);
	}
	for (size_t i = 0; i < loader->rings.count; i++) {
		if (!luge_map_find(&taken, loader->rings.items[i].record.state_offset))
			runner_count += add_profile(loader, NULL, &loader->rings.items[i]);
	}
	luge_map_release(&taken);
	luge_cut_moved_paths(loader->trace, runner_count > 1);
}
