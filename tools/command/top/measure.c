#include "command/top/measure.h"

#include <stdlib.h>

#include "command/top/growth.h"
#include "lib/analysis/thread_profiles.h"
#include "lib/reader/extent.h"
#include "lib/util/now.h"

#define FIRST_WAIT_MAX_NS (LUGE_NS_PER_SECOND / 4)

struct window {
	uint64_t from_ns;
	uint64_t to_ns;
};

struct measurement {
	struct luge_rates *rates;
	struct luge_seeker seeker;
	struct window window;
	double *per_second; /* by thread: what turns its sums into rates */
};

static uint64_t length_ns(struct window window)
{
	return window.to_ns - LUGE_MIN(window.from_ns, window.to_ns);
}

/* From the first event of the runs to the last. Both are 0 if there is none. */
static struct window span_of_events(struct luge_runs *runs)
{
	struct window span = {0};
	struct luge_run run;

	while (runs && luge_runs_next(runs, &run) > 0) {
		for (const struct luge_slot *slot = run.slots; slot < run.slots + run.count;
		     slot++) {
			if (!luge_slot_is_event(luge_slot_kind(slot)))
				continue;
			span.to_ns = luge_tracefile_ns(runs->trace, run.anchor_ticks,
						       luge_slot_ticks(slot));
			span.from_ns = span.from_ns ? span.from_ns : span.to_ns;
		}
	}
	return span;
}

/*
 * Rings are copied one after another, and a busy thread's may hold less time than that takes. So
 * each thread has a window of its own.
 */
static void choose_window(struct measurement *measurement, struct luge_stretch *stretch)
{
	struct luge_rates *rates = measurement->rates;
	struct window covered = measurement->window;

	if (stretch->trace->process.mode == LUGE_MODE_RING) {
		struct window held =
			span_of_events(luge_seeker_start(&measurement->seeker, stretch));

		held.to_ns = LUGE_MIN(held.to_ns, measurement->seeker.selection->to_ns);
		covered.to_ns = LUGE_MAX(covered.to_ns, held.to_ns);
		if (stretch->thread->first_sequence && held.from_ns > covered.from_ns) {
			covered.from_ns = held.from_ns;
			rates->shortest_ns = LUGE_MIN(rates->shortest_ns, length_ns(covered));
			rates->short_threads++;
		}
	}
	stretch->from_ns = covered.from_ns;
	if (length_ns(covered))
		measurement->per_second[stretch->thread - stretch->trace->threads.items] =
			(double)LUGE_NS_PER_SECOND / (double)length_ns(covered);
}

static void add_thread(struct luge_function_rates *rows, const luge_digests *digests,
		       double per_second)
{
	for (size_t i = 0; i < digests->count; i++) {
		const struct luge_digest *digest = &digests->items[i];
		double *figures = rows[digest->index].figures;

		figures[LUGE_RATE_CALLS] += (double)digest->calls * per_second;
		figures[LUGE_RATE_TOTAL] += (double)digest->total_ns * per_second;
		luge_function_rates_add_self(
			&rows[digest->index],
			(struct luge_time_split){digest->self_ns, digest->self_wait}, per_second);
	}
}

static void add_rows(const struct measurement *measurement,
		     const struct luge_thread_profiles *profiles)
{
	const struct luge_flat_profile *total = &profiles->total;
	struct luge_function_rates *rows = luge_xcalloc(total->groups.count, sizeof(*rows));

	for (size_t i = 0; i < profiles->threads.count; i++) {
		const struct luge_thread_profile *profile = &profiles->threads.items[i];

		add_thread(
			rows, &profile->functions,
			measurement->per_second[profile->thread - profile->trace->threads.items]);
	}
	for (size_t i = 0; i < total->groups.count; i++) {
		rows[i].function = &measurement->seeker.recording->functions.items[i];
		luge_rates_add_row(measurement->rates, rows[i], &total->groups.items[i],
				   measurement->seeker.selection->time);
	}
	free(rows);
}

/* The index leads straight to the window, so only what is new is read. */
static void read_window(struct measurement *measurement, struct luge_reading *reading)
{
	struct luge_thread_profiles profiles = {.keeps_total = true};
	luge_stretches stretches = {0};

	luge_check_memory(luge_stretches_of(reading->recording, reading->selection, &stretches));
	for (size_t i = 0; i < stretches.count; i++)
		choose_window(measurement, &stretches.items[i]);
	luge_check_memory(luge_seeker_close(&measurement->seeker));
	luge_reading_check(reading, luge_thread_profiles_read(&profiles, reading, &stretches));
	add_rows(measurement, &profiles);
	measurement->rates->unmeasured_ns =
		luge_scale(reading->findings.totals.unmeasured_ns, LUGE_NS_PER_SECOND,
			   LUGE_MAX(measurement->rates->window_ns, 1));
	luge_thread_profiles_release(&profiles);
	free(stretches.items);
}

/*
 * A live trace ends with its last event, but its open calls have gone on until now. In ring mode
 * an event that came later extends only its own thread.
 */
static void extend_to(struct luge_tracefile *trace, uint64_t monotonic_ns)
{
	uint64_t now_ns = monotonic_ns - LUGE_MIN(monotonic_ns, trace->process.start.ns);

	if (trace->process.mode == LUGE_MODE_RING || now_ns > trace->duration_ns)
		trace->duration_ns = now_ns;
}

static void measure_calls(struct luge_rates *rates, struct luge_session *session,
			  uint64_t interval_ns, uint64_t began_ns)
{
	struct measurement measurement = {
		.rates = rates,
		.seeker = {.recording = &session->recording, .selection = &session->selection}};
	struct luge_tracefile *trace = &session->recording.traces.items[0];
	uint64_t earliest_ns = session->selection.from_ns;

	if (trace->is_live)
		extend_to(trace, began_ns);
	measurement.window.to_ns = LUGE_MIN(trace->duration_ns, session->selection.to_ns);
	measurement.window.from_ns =
		measurement.window.to_ns - LUGE_MIN(measurement.window.to_ns, interval_ns);
	measurement.window.from_ns = LUGE_MAX(measurement.window.from_ns, earliest_ns);
	rates->rows.count = rates->short_threads = 0;
	rates->shortest_ns = rates->window_ns = length_ns(measurement.window);

	measurement.per_second =
		luge_xcalloc(trace->threads.count, sizeof(*measurement.per_second));
	read_window(&measurement, &session->reading);
	free(measurement.per_second);
}

/* Returns false if there is nothing yet to compare sums with. */
static bool try_to_measure(struct luge_rates *rates, struct luge_session *session, char *path,
			   uint64_t interval_ns)
{
	struct luge_recording earlier = session->recording;
	uint64_t began_ns = luge_now_ns(CLOCK_MONOTONIC);
	bool is_measured = true;

	luge_session_load(session, (struct luge_operands){(char *[]){path, NULL}, 1});
	if (session->level == LUGE_DATA_CALLS)
		measure_calls(rates, session, interval_ns, began_ns);
	else
		is_measured = luge_rates_of_growth(rates, session, &earlier, began_ns);
	luge_recording_release(&earlier);
	return is_measured;
}

void luge_rates_measure(struct luge_rates *rates, struct luge_session *session, char *path,
			uint64_t interval_ns)
{
	struct timespec first_wait = {.tv_nsec = (long)LUGE_MIN(interval_ns, FIRST_WAIT_MAX_NS)};

	while (!try_to_measure(rates, session, path, interval_ns))
		nanosleep(&first_wait, NULL);
}
