#include "lib/analysis/overhead.h"

/* After a stop, events have a cost that was not measured. */
static uint64_t run_ns_of(const struct luge_tracefile *trace)
{
	if (trace->is_summed || trace->stop_cause)
		return 0;
	return trace->duration_ns - LUGE_MIN(trace->duration_ns, trace->off_ns);
}

static void add_threads(struct luge_overhead *overhead, const struct luge_tracefile *trace,
			uint64_t threads, uint64_t events, uint64_t paused_ns)
{
	double events_ns = (double)events * (double)trace->event_ps / LUGE_PS_PER_NS;
	double each_ns = (events_ns + (double)paused_ns) / (double)LUGE_MAX(threads, 1);

	overhead->events += events;
	overhead->events_ns += events_ns;
	overhead->paused_ns += (double)paused_ns;
	if (each_ns <= overhead->busiest_ns)
		return;
	overhead->busiest_ns = each_ns;
	overhead->run_ns = run_ns_of(trace);
	overhead->busiest_is_mean = threads > 1;
}

static void add_profile(struct luge_overhead *overhead, const struct luge_tracefile *trace)
{
	const struct luge_profile *profile = &trace->profile;

	overhead->is_unknown |= !trace->event_ps;
	if (luge_tracefile_level(trace) == LUGE_DATA_PATHS && !trace->is_superseded)
		add_threads(overhead, trace, profile->thread_count, profile->event_count,
			    luge_tracefile_span_ns(trace, profile->paused_ticks));
}

static void add_thread(struct luge_overhead *overhead, const struct luge_tracefile *trace,
		       const struct luge_tracefile_thread *thread, uint64_t paused_ns)
{
	add_threads(overhead, trace, 1,
		    thread->event_count + thread->overwritten_events + thread->lost_events,
		    paused_ns);
}

void luge_overhead_add(struct luge_overhead *overhead, const struct luge_tracefile *trace)
{
	add_profile(overhead, trace);
	for (size_t i = 0; i < trace->threads.count; i++) {
		if (!trace->threads.items[i].is_superseded)
			add_thread(overhead, trace, &trace->threads.items[i], 0);
	}
}

struct luge_overhead luge_overhead_of(const struct luge_reading *reading)
{
	const struct luge_recording *recording = reading->recording;
	/* Events are counted by thread, and not by time. */
	struct luge_overhead overhead = {.is_unknown =
						 luge_selection_has_window(reading->selection)};

	for (size_t i = 0; i < recording->traces.count; i++) {
		if (luge_selection_has_process(reading->selection, &recording->traces.items[i]))
			add_profile(&overhead, &recording->traces.items[i]);
	}
	for (size_t i = 0; i < reading->findings.threads.count; i++) {
		const struct luge_thread_findings *found = &reading->findings.threads.items[i];

		if (found->is_selected)
			add_thread(&overhead, found->trace, found->thread, found->paused_ns);
	}
	return overhead;
}

double luge_overhead_share(const struct luge_overhead *overhead)
{
	if (!luge_overhead_is_known(overhead) || !overhead->run_ns)
		return 0;
	return LUGE_MIN(overhead->busiest_ns / (double)overhead->run_ns, 1.0);
}
