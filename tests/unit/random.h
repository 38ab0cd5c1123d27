/* Seeded pseudo-random numbers (SplitMix64), so that a failure names the seed that repeats it. */
#pragma once

#include <stdint.h>

/* How many of a test's seeds to try. */
#ifdef LUGE_TESTS_EMULATED
#define RANDOM_SEEDS(count) ((count) / 10)
#else
#define RANDOM_SEEDS(count) (count)
#endif

static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	return random_next(seed) % bound;
}

/* Each length in bits is as likely as any other. */
static inline uint64_t random_magnitude(uint64_t *seed)
{
	uint64_t shift = random_below(seed, 64);

	return random_next(seed) >> shift;
}
