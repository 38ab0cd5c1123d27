#include "lib/analysis/overhead.h"

/* After a stop, events have a cost that was not measured. */
static uint64_t run_ns_of(const struct luge_tracefile *trace)
{
	if (trace->is_summed || trace->stop_cause)
		return 0;
	return trace->duration_ns - LUGE_MIN(trace->duration_ns, trace->off_ns);
}

/* The selected threads of one process. */
struct process {
	const struct luge_tracefile *trace;
	uint64_t events;
	double paused_ns;
	double busiest_ns;
	bool busiest_is_mean;
};

static double cost_ns_of(const struct luge_tracefile *trace, uint64_t events)
{
	return (double)events * (double)trace->event_ps / LUGE_PS_PER_NS;
}

/* For events whose pauses are not at hand. */
static double mean_paused_ns(const struct luge_tracefile *trace, uint64_t events)
{
	return cost_ns_of(trace, events) * trace->costs.pause_factor / LUGE_COSTS_UNIT;
}

static void add_threads(struct process *process, uint64_t threads, uint64_t events,
			double paused_ns)
{
	double each_ns =
		(cost_ns_of(process->trace, events) + paused_ns) / (double)LUGE_MAX(threads, 1);

	process->events += events;
	process->paused_ns += paused_ns;
	if (each_ns <= process->busiest_ns)
		return;
	process->busiest_ns = each_ns;
	process->busiest_is_mean = threads > 1;
}

static void add_thread(struct process *process, const struct luge_tracefile_thread *thread,
		       double kept_paused_ns)
{
	uint64_t missing = thread->overwritten_events + thread->lost_events;

	add_threads(process, 1, thread->event_count + missing,
		    kept_paused_ns + mean_paused_ns(process->trace, missing));
}

static struct process begin_process(const struct luge_tracefile *trace, bool has_all_threads)
{
	const struct luge_profile *profile = &trace->profile;
	struct process process = {.trace = trace};

	if (luge_tracefile_level(trace) == LUGE_DATA_PATHS && !trace->is_superseded)
		add_threads(&process, profile->thread_count, profile->event_count,
			    (double)luge_tracefile_span_ns(trace, profile->paused_ticks));
	/* Nothing says how many threads had these, or which. */
	if (has_all_threads && !trace->is_superseded) {
		process.events += trace->forgotten_events;
		process.paused_ns += mean_paused_ns(trace, trace->forgotten_events);
	}
	return process;
}

static void add_process(struct luge_overhead *overhead, const struct process *process)
{
	const struct luge_tracefile *trace = process->trace;
	double events_ns = cost_ns_of(trace, process->events);
	double serial_share = LUGE_MIN((double)trace->costs.serial_share / LUGE_COSTS_UNIT, 1.0);
	double added_ns =
		LUGE_MAX((events_ns + process->paused_ns) * serial_share, process->busiest_ns);

	overhead->is_unknown |= !trace->event_ps;
	overhead->events += process->events;
	overhead->events_ns += events_ns;
	overhead->paused_ns += process->paused_ns;
	if (added_ns <= overhead->added_ns)
		return;
	overhead->added_ns = added_ns;
	overhead->busiest_ns = process->busiest_ns;
	overhead->busiest_is_mean = process->busiest_is_mean;
	overhead->added_is_bound = process->busiest_is_mean && !trace->costs.serial_share;
	overhead->run_ns = run_ns_of(trace);
}

void luge_overhead_add(struct luge_overhead *overhead, const struct luge_tracefile *trace)
{
	struct process process = begin_process(trace, true);

	for (size_t i = 0; i < trace->threads.count; i++) {
		const struct luge_tracefile_thread *thread = &trace->threads.items[i];

		if (!thread->is_superseded)
			add_thread(&process, thread, mean_paused_ns(trace, thread->event_count));
	}
	add_process(overhead, &process);
}

static void add_selected(struct luge_overhead *overhead, const struct luge_reading *reading,
			 const struct luge_tracefile *trace)
{
	struct process process = begin_process(trace, !reading->selection->threads.count);

	for (size_t i = 0; i < reading->findings.threads.count; i++) {
		const struct luge_thread_findings *found = &reading->findings.threads.items[i];

		if (found->is_selected && found->trace == trace)
			add_thread(&process, found->thread, (double)found->paused_ns);
	}
	add_process(overhead, &process);
}

struct luge_overhead luge_overhead_of(const struct luge_reading *reading)
{
	const struct luge_recording *recording = reading->recording;
	/* Events are counted by thread, and not by time. */
	struct luge_overhead overhead = {.is_unknown =
						 luge_selection_has_window(reading->selection)};

	for (size_t i = 0; i < recording->traces.count; i++) {
		if (luge_selection_has_process(reading->selection, &recording->traces.items[i]))
			add_selected(&overhead, reading, &recording->traces.items[i]);
	}
	return overhead;
}

double luge_overhead_share(const struct luge_overhead *overhead)
{
	if (!luge_overhead_is_known(overhead) || !overhead->run_ns)
		return 0;
	return LUGE_MIN(overhead->added_ns / (double)overhead->run_ns, 1.0);
}
