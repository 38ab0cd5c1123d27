/* A trace file of random threads, in many small chunks, with pauses and captures. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
	RANDOM_RECORDING_THREADS_MAX = 3,
	RANDOM_RECORDING_CALLS_MAX = 8000, /* of one thread */
	/* They are named from "a". Those of a thread's own stack are "a", "e" and "i". */
	RANDOM_RECORDING_FUNCTIONS = 12,
};

struct random_recording {
	unsigned thread_count;
	size_t slot_count; /* about as many as each thread has; at most RANDOM_TRACE_SLOTS */
	bool has_coroutines;
	bool has_gaps;
	bool has_off_periods;
	bool has_waits;
	bool has_libcalls; /* read() then takes the place of "a" */
};

/* The result is a temporary file. */
FILE *random_recording_write(const struct random_recording *shape, uint64_t seed);
