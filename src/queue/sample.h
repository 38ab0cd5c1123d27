/*
 * Under the sampled clock an event does not read the clock. It takes the time of the latest sample,
 * which the helper keeps in one word of the hot state. So the time between two samples goes to
 * whatever each thread was running at the second. All of this is scalar code.
 *
 * The word is laid out as a slot's value is: ticks above the low byte, and a state in it. Nothing
 * else is published through it, so its accesses are relaxed.
 */
#pragma once

#include "queue/cursor.h"

enum luge_sample_state {
	LUGE_SAMPLE_OFF = 0, /* events read the clock, as in a forked child */
	LUGE_SAMPLE_SEEN = LUGE_SAMPLE_FOR_ASSEMBLY,
	/* The next event marks it as seen, which tells the helper that the program is busy. */
	LUGE_SAMPLE_UNSEEN = 2,
	LUGE_SAMPLE_ASLEEP = 4, /* events read the clock, and many of them wake the helper */
};

static inline uint64_t luge_sample_load(void)
{
	return atomic_load_explicit(&luge_hot_state.sample, memory_order_relaxed);
}

static inline enum luge_sample_state luge_sample_state_of(uint64_t word)
{
	return (uint8_t)word;
}

/* They are cut as in a slot. */
static inline uint64_t luge_sample_ticks(uint64_t word)
{
	return word >> 8;
}

static inline bool luge_sample_is_current(uint64_t word)
{
	return word & (LUGE_SAMPLE_SEEN | LUGE_SAMPLE_UNSEEN);
}

/* Returns false, having done nothing, if the word is no longer `expected`. */
static inline bool luge_sample_replace(uint64_t expected, uint64_t ticks,
				       enum luge_sample_state state)
{
	return atomic_compare_exchange_strong_explicit(&luge_hot_state.sample, &expected,
						       ticks << 8 | state, memory_order_relaxed,
						       memory_order_relaxed);
}

static inline bool luge_sample_set_state(uint64_t expected, enum luge_sample_state state)
{
	return luge_sample_replace(expected, luge_sample_ticks(expected), state);
}

/*
 * Reads a clock and makes that the latest sample, so that every later event has at least this time.
 * Whoever stores a sample reads the clock after the word, and so the word never goes back.
 */
static inline uint64_t luge_sample_take(uint64_t (*read_ticks)(void))
{
	uint64_t word, ticks;

	do {
		word = luge_sample_load();
		ticks = read_ticks();
	} while (!luge_sample_replace(word, ticks, luge_sample_state_of(word)));
	return ticks;
}
