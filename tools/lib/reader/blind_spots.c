/*
 * Rings reach back for different times, so nearly every ring trace lacks some of a thread's past.
 * That is a blind spot only if the thread runs coroutines, and coroutines are seen to move between
 * threads. Damage is always one, since it may have removed the evidence of a move.
 */
#include "lib/reader/blind_spots.h"

#include <stdlib.h>

#include "calls/calls.h"
#include "lib/reader/extent.h"
#include "lib/util/sorted.h"

enum {
	/* A thread that was silent for longer at the end of a live copy is taken to be asleep. */
	COPY_SKEW_MAX_NS = 10 * 1000 * 1000,
};

struct absence {
	struct luge_blind_spot spot;
	bool is_damage;
};

struct thread_survey {
	struct luge_calls_observer observer;
	struct luge_blind_spots *blind;
	struct luge_runs *runs;
	struct luge_calls calls;
	LUGE_ARRAY(struct absence) absences;
	/* By stack pointer: the thread, from 1, whose checkpoint has a coroutine's frame there. */
	struct luge_map restated;
	LUGE_ARRAY(uint64_t) copied_ends; /* of threads that were copied from outside the process */
	uint64_t latest_start_ticks;
	uint64_t latest_ticks;
	bool lacks_memory;

	/* Of the thread that is being read. */
	uint32_t number;
	const struct luge_slot *slot;
	bool runs_coroutines;
	bool has_ended;
	bool is_absent;
	struct absence absence;
	uint64_t last_ticks;
};

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t function, uint64_t ticks, bool entered)
{
	struct thread_survey *survey = LUGE_CONTAINER_OF(observer, struct thread_survey, observer);
	uint32_t *number;

	(void)ticks;
	if (!luge_stack_is_coroutine(stack))
		return;
	survey->runs_coroutines = true;
	if (entered)
		return;
	if (luge_slot_is_event(luge_slot_kind(survey->slot))) {
		survey->blind->has_moves = true;
		survey->lacks_memory |= !luge_map_insert(&survey->blind->moved_functions, function);
		return;
	}
	number = luge_map_insert(&survey->restated, luge_slot_sp(survey->slot));
	survey->lacks_memory |= !number;
	if (!number)
		return;
	survey->blind->has_moves |= *number && *number != survey->number;
	*number = survey->number;
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	(void)observer;
	(void)stack;
	(void)ticks;
	(void)end;
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	LUGE_CONTAINER_OF(observer, struct thread_survey, observer)->has_ended |=
		luge_slot_kind(slot) == LUGE_SLOT_THREAD_END;
}

static void restart(struct thread_survey *survey, struct luge_interval own)
{
	luge_calls_release(&survey->calls);
	survey->lacks_memory |=
		luge_calls_init(&survey->calls, &luge_libc_allocator, &survey->observer) < 0;
	survey->calls.stacks.own.range = own;
}

static void begin_absence(struct thread_survey *survey, bool is_damage)
{
	if (!survey->is_absent)
		survey->absence = (struct absence){.spot.from_ticks = survey->last_ticks};
	survey->absence.is_damage |= is_damage;
	survey->is_absent = true;
}

static void end_absence(struct thread_survey *survey, uint64_t ticks)
{
	survey->absence.spot.to_ticks = ticks;
	if (survey->is_absent)
		survey->lacks_memory |= LUGE_APPEND(&survey->absences, survey->absence) < 0;
	survey->is_absent = false;
}

static void read_run(struct thread_survey *survey, const struct luge_tracefile_thread *thread,
		     const struct luge_run *run)
{
	const struct luge_slot *slot = run->slots, *end = slot + run->count;
	uint64_t first_ticks = luge_run_first_ticks(run);

	if (run->follows_gap) {
		begin_absence(survey, !run->gap_is_overwritten);
		restart(survey, luge_stack_after_gap(survey->runs, run, thread,
						     survey->calls.stacks.own.range));
	}
	while (!survey->lacks_memory &&
	       (slot = luge_calls_feed_plain(&survey->calls, false, slot, end)) < end) {
		survey->slot = slot;
		if (luge_calls_step(&survey->calls, slot++) < 0) {
			survey->lacks_memory |= !luge_stack_is_full(survey->calls.current);
			restart(survey, survey->calls.stacks.own.range);
		}
	}
	/* Without its own bounds, a thread's coroutines cannot be told apart from it. */
	if (first_ticks == LUGE_NEVER || !survey->calls.stacks.own.range.high)
		return;
	end_absence(survey, first_ticks);
	if (!survey->last_ticks)
		survey->latest_start_ticks = LUGE_MAX(survey->latest_start_ticks, first_ticks);
	survey->last_ticks = luge_run_extend(run, survey->calls.last_ticks);
}

/* The agent reads an anchor as it begins to copy a ring. A copy from outside has no such time. */
static void note_copy(struct thread_survey *survey, uint64_t anchor_ticks)
{
	const struct luge_tracefile *file = survey->runs->trace;
	uint64_t *first_ticks = &survey->blind->first_copy_ticks;

	if (file->snapshot.trigger && file->snapshot.record.cause != LUGE_SNAPSHOT_BY_COMMAND)
		*first_ticks = LUGE_MIN(*first_ticks, LUGE_MAX(anchor_ticks, survey->last_ticks));
	else if (file->snapshot.trigger || file->is_live)
		survey->lacks_memory |= LUGE_APPEND(&survey->copied_ends, survey->last_ticks) < 0;
}

static void read_thread(struct thread_survey *survey, const struct luge_tracefile_thread *thread)
{
	struct luge_runs *runs = survey->runs;
	const struct luge_tracefile_thread *piece = NULL;
	size_t kept = survey->absences.count;
	uint64_t anchor_ticks = 0;
	struct luge_run run;

	survey->runs_coroutines = survey->has_ended = survey->is_absent = false;
	survey->last_ticks = 0;
	restart(survey, (struct luge_interval){0});
	luge_runs_start(runs, thread);
	if (runs->sequence)
		begin_absence(survey, false);
	while (luge_runs_next(runs, &run) > 0) {
		anchor_ticks = piece == runs->thread ? anchor_ticks : run.anchor_ticks;
		piece = runs->thread;
		read_run(survey, thread, &run);
	}
	if (!survey->has_ended && !luge_thread_is_known_to_end(runs->home, thread))
		begin_absence(survey, false);
	end_absence(survey, LUGE_NEVER);
	if (survey->runs_coroutines && !survey->has_ended)
		note_copy(survey, anchor_ticks);
	survey->latest_ticks = LUGE_MAX(survey->latest_ticks, survey->last_ticks);
	for (size_t i = kept; i < survey->absences.count; i++) {
		if (survey->runs_coroutines || survey->absences.items[i].is_damage)
			survey->absences.items[kept++] = survey->absences.items[i];
	}
	survey->absences.count = kept;
}

/* Whether the thread has an event where another's checkpoint has a frame. */
static bool meets_restated_frame(struct thread_survey *survey,
				 const struct luge_tracefile_thread *thread)
{
	struct luge_run run;

	luge_runs_start(survey->runs, thread);
	while (luge_runs_next(survey->runs, &run) > 0) {
		for (const struct luge_slot *slot = run.slots; slot < run.slots + run.count;
		     slot++) {
			const uint32_t *number =
				luge_map_find(&survey->restated, luge_slot_sp(slot));

			if (number && *number != survey->number &&
			    luge_slot_is_event(luge_slot_kind(slot)))
				return true;
		}
	}
	return false;
}

/* Whether a thread that the trace lacks may have run until the end. */
static bool may_lack_late_threads(const struct luge_tracefile *trace, bool is_damaged)
{
	return trace->is_superseded || is_damaged || trace->shortages.threads_without_ring;
}

/* A ring that passes to a new thread keeps nothing of the old one. */
static bool lacks_threads(const struct luge_tracefile *trace, bool is_damaged)
{
	const struct luge_tracefile_thread *threads = trace->threads.items;
	size_t count = trace->threads.count;

	return trace->is_superseded || trace->shortages.threads_without_ring ||
	       ((trace->process.mode == LUGE_MODE_RING || is_damaged) &&
		threads[count - 1].serial - threads[0].serial >= count);
}

static bool is_plainly_whole(const struct luge_tracefile *trace)
{
	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct luge_tracefile_thread *thread = &trace->threads.items[i];

		if (thread->first_sequence || thread->lost_events || thread->pieces.count)
			return false;
	}
	return !trace->stop_cause && !trace->is_live && !trace->snapshot.trigger &&
	       !lacks_threads(trace, false);
}

static int by_start(const void *left, const void *right)
{
	const struct absence *a = left, *b = right;

	return (a->spot.from_ticks > b->spot.from_ticks) -
	       (a->spot.from_ticks < b->spot.from_ticks);
}

static void join_absences(struct thread_survey *survey)
{
	struct luge_blind_spots *blind = survey->blind;

	if (survey->absences.count)
		qsort(survey->absences.items, survey->absences.count, sizeof(struct absence),
		      by_start);
	for (size_t i = 0; i < survey->absences.count; i++) {
		const struct absence *absence = &survey->absences.items[i];
		struct luge_blind_spot *last =
			blind->spots.count ? &blind->spots.items[blind->spots.count - 1] : NULL;

		if (!absence->is_damage && !blind->has_moves)
			continue;
		if (last && absence->spot.from_ticks <= last->to_ticks)
			last->to_ticks = LUGE_MAX(last->to_ticks, absence->spot.to_ticks);
		else
			survey->lacks_memory |= LUGE_APPEND(&blind->spots, absence->spot) < 0;
	}
	for (size_t i = 0; i < survey->copied_ends.count; i++) {
		uint64_t ticks = survey->copied_ends.items[i];

		if (luge_tracefile_span_ns(survey->runs->home, survey->latest_ticks - ticks) <
		    COPY_SKEW_MAX_NS)
			blind->first_copy_ticks = LUGE_MIN(blind->first_copy_ticks, ticks);
	}
}

static void read_threads(struct thread_survey *survey, const struct luge_tracefile *trace)
{
	for (survey->number = 1; survey->number <= trace->threads.count; survey->number++)
		read_thread(survey, &trace->threads.items[survey->number - 1]);
	for (survey->number = 1; survey->number <= trace->threads.count && survey->restated.count &&
				 !survey->blind->has_moves;
	     survey->number++)
		survey->blind->has_moves =
			meets_restated_frame(survey, &trace->threads.items[survey->number - 1]);
}

int luge_blind_spots_find(struct luge_blind_spots *blind, struct luge_runs *runs)
{
	const struct luge_tracefile *trace = runs->home;
	struct thread_survey survey = {
		.observer = {.enter = on_enter, .leave = on_leave, .other = on_other},
		.blind = blind,
		.runs = runs,
		.restated.allocator = &luge_libc_allocator};
	bool is_damaged;

	*blind = (struct luge_blind_spots){.first_copy_ticks = LUGE_NEVER,
					   .moved_functions.allocator = &luge_libc_allocator};
	if (luge_runs_check(runs) < 0)
		return -ENOMEM;
	is_damaged = trace->is_damaged || runs->damage.count;
	if (!is_damaged && is_plainly_whole(trace))
		return 0;
	read_threads(&survey, trace);
	/* A thread whose ring was handed on had ended before the last one began. */
	if (lacks_threads(trace, is_damaged)) {
		struct absence absence = {.spot.to_ticks = may_lack_late_threads(trace, is_damaged)
								   ? LUGE_NEVER
								   : survey.latest_start_ticks,
					  .is_damage = is_damaged};

		survey.lacks_memory |= LUGE_APPEND(&survey.absences, absence) < 0;
	}
	join_absences(&survey);
	luge_calls_release(&survey.calls);
	luge_map_release(&survey.restated);
	free(survey.absences.items);
	free(survey.copied_ends.items);
	return survey.lacks_memory ? -ENOMEM : runs->error;
}

void luge_blind_spots_release(struct luge_blind_spots *blind)
{
	free(blind->spots.items);
	luge_map_release(&blind->moved_functions);
}

bool luge_blind_spots_overlap(const struct luge_blind_spots *blind, uint64_t from_ticks,
			      uint64_t to_ticks)
{
	size_t next = LUGE_COUNT_UP_TO(&blind->spots, to_ticks, from_ticks);

	return next < blind->spots.count && blind->spots.items[next].from_ticks < to_ticks;
}
