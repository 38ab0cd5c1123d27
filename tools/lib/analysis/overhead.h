/* What tracing cost the program's threads, estimated from the agent's measured cost of an event. */
#pragma once

#include "lib/reader/read.h"

/* Zero it to begin. */
struct luge_overhead {
	bool is_unknown; /* a trace with no measured cost was added, so the figures are invalid */
	uint64_t events; /* with those that were dropped, overwritten or lost in a gap */
	double events_ns;
	double paused_ns;
	/*
	 * Threads that run at once share the delay that they cause, so a sum can exceed the run.
	 * The rest are of the process that was delayed most, and the time for which it recorded.
	 */
	double added_ns;
	double busiest_ns;    /* what the thread that paid most did */
	uint64_t run_ns;      /* 0 if it is not known */
	bool busiest_is_mean; /* of a profile's threads, and so only a lower bound */
	bool added_is_bound;  /* so is `added_ns`, since their overlap was not measured */
};

/* Adds all of a trace that has not been read, with its pauses at their mean. */
void luge_overhead_add(struct luge_overhead *overhead, const struct luge_tracefile *trace);

/* Of what the latest read selected. */
struct luge_overhead luge_overhead_of(const struct luge_reading *reading);

static inline bool luge_overhead_is_known(const struct luge_overhead *overhead)
{
	return !overhead->is_unknown && overhead->events;
}

/* The part of the run that tracing added, from 0 to 1. It is 0 if that is not known. */
double luge_overhead_share(const struct luge_overhead *overhead);

/* Of a measured time, given the estimate for the calls that it covers. */
static inline uint64_t luge_tracer_ns(uint64_t tracer_ps, uint64_t measured_ns)
{
	return LUGE_MIN(tracer_ps / LUGE_PS_PER_NS, measured_ns);
}
