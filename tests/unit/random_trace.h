/* A random run of a thread: the slots that it records, and the calls that it truly made. */
#pragma once

#include "calls/calls.h"

enum {
	RANDOM_TRACE_SLOTS = 6000,
	/* The thread's stack, two coroutines and a signal stack. */
	RANDOM_TRACE_STACKS = 4,
};

struct random_trace_step {
	uint64_t ticks;
	uint32_t function; /* its remainder by RANDOM_TRACE_STACKS tells the stack */
	int end;           /* an enum luge_end, or RANDOM_TRACE_ENTER */
};

#define RANDOM_TRACE_ENTER (-1)

struct random_trace {
	struct luge_slot slots[RANDOM_TRACE_SLOTS];
	size_t count;
	uint64_t event_count;
	/* On each stack, in order. Calls that are open at the end have no second step. */
	struct random_trace_step steps[RANDOM_TRACE_STACKS][2 * RANDOM_TRACE_SLOTS];
	size_t step_counts[RANDOM_TRACE_STACKS];
};

/* The seed also decides how often the thread leaves its stack, from never to very often. */
void random_trace_generate(struct random_trace *trace, uint64_t seed);
void random_trace_generate_without_coroutines(struct random_trace *trace, uint64_t seed);

/* Replaces about one slot in `period` with one that is wrong in some field, or in all. */
void random_trace_garble(struct random_trace *trace, uint64_t seed, unsigned period);

/* Fails the test unless both have the same open frames, on stacks of the same kinds. */
void assert_same_frames(const struct luge_calls *a, const struct luge_calls *b, uint64_t seed);
