#include "command/top/measure.h"

#include <stdlib.h>

#include "command/top/growth.h"
#include "lib/trace/runs.h"
#include "lib/util/now.h"

#define FIRST_WAIT_MAX_NS (LUGE_NS_PER_SECOND / 4)

struct window {
	uint64_t from_ns;
	uint64_t to_ns;
};

struct measurement {
	/* Its sums are of one thread, and its histograms of all. */
	struct luge_flat_profile profile;
	struct luge_rates *rates;
	struct luge_selection *selection;
	struct luge_runs runs;
	const struct luge_tracefile_thread *threads;
	double *per_second; /* by thread: what turns its sums into rates */
	struct window window;
	struct window covered; /* by the thread being walked */
};

static struct measurement *measurement_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct measurement, profile.visitor);
}

static uint64_t length_ns(struct window window)
{
	return window.to_ns - LUGE_MIN(window.from_ns, window.to_ns);
}

/* From the thread's first event to its last. Both are 0 if it has none. */
static struct window span_of_events(struct luge_runs *runs,
				    const struct luge_tracefile_thread *thread)
{
	struct window span = {0};
	struct luge_run run;

	for (luge_runs_start(runs, thread); luge_runs_next(runs, &run) > 0;) {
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
 * each thread has a window of its own, which this writes into the walk's selection.
 */
static void begin_thread(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			 const struct luge_tracefile_thread *thread)
{
	struct measurement *measurement = measurement_of(visitor);
	struct luge_rates *rates = measurement->rates;

	measurement->covered = measurement->window;
	if (trace->process.mode == LUGE_MODE_RING) {
		struct window held = span_of_events(&measurement->runs, thread);

		held.to_ns = LUGE_MIN(held.to_ns, measurement->selection->to_ns);
		measurement->covered.to_ns = LUGE_MAX(measurement->window.to_ns, held.to_ns);
		if (thread->first_sequence && held.from_ns > measurement->window.from_ns) {
			measurement->covered.from_ns = held.from_ns;
			rates->shortest_ns =
				LUGE_MIN(rates->shortest_ns, length_ns(measurement->covered));
			rates->short_threads++;
		}
	}
	measurement->selection->from_ns = measurement->covered.from_ns;
	if (length_ns(measurement->covered))
		measurement->per_second[thread - measurement->threads] =
			(double)LUGE_NS_PER_SECOND / (double)length_ns(measurement->covered);
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct measurement *measurement = measurement_of(visitor);
	double per_second = measurement->per_second[call->thread - measurement->threads];
	double *figures;

	(void)parent;
	luge_flat_profile_add(&measurement->profile, call->function, call);
	while (measurement->rates->rows.count <= call->function)
		*LUGE_PUSH(&measurement->rates->rows) = (struct luge_function_rates){0};
	figures = measurement->rates->rows.items[call->function].figures;
	figures[LUGE_RATE_CALLS] += call->entered ? per_second : 0;
	figures[LUGE_RATE_SELF] += (double)call->self_ns * per_second;
	figures[LUGE_RATE_TOTAL] += call->outermost ? (double)call->duration_ns * per_second : 0;
}

/* Until now the rows were by the recording's index. Keeps those of functions that ran. */
static void finish_rows(struct measurement *measurement, const struct luge_recording *recording)
{
	struct luge_rates *rates = measurement->rates;
	size_t count = rates->rows.count;

	rates->rows.count = 0;
	for (size_t i = 0; i < count; i++) {
		rates->rows.items[i].function = &recording->functions.items[i];
		luge_rates_add_row(rates, rates->rows.items[i],
				   &measurement->profile.functions.items[i]);
	}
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
	struct measurement measurement = {.rates = rates, .selection = &session->selection};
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

	if (luge_runs_open(&measurement.runs, trace) < 0)
		luge_fail_out_of_memory();
	luge_flat_profile_init(&measurement.profile);
	measurement.profile.visitor.thread_begin = begin_thread;
	measurement.profile.visitor.leave = leave;
	measurement.threads = trace->threads.items;
	measurement.per_second =
		luge_xcalloc(trace->threads.count, sizeof(*measurement.per_second));
	session->selection.from_ns = measurement.window.from_ns;
	luge_session_walk(session, &measurement.profile.visitor);
	session->selection.from_ns = earliest_ns;
	finish_rows(&measurement, &session->recording);
	luge_flat_profile_release(&measurement.profile);
	luge_runs_close(&measurement.runs);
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
