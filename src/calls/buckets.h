/*
 * The buckets of a histogram of durations. Row 0 holds 0 to 63 and row 1 holds 64 to 127, both
 * exactly. Each later row is twice as wide, so a bucket's middle is within 1/128 of all of it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	LUGE_HISTOGRAM_ROW_BITS = 6,
	LUGE_HISTOGRAM_ROW_SIZE = 1 << LUGE_HISTOGRAM_ROW_BITS,
	LUGE_HISTOGRAM_ROWS = 64 - LUGE_HISTOGRAM_ROW_BITS + 1,
	LUGE_HISTOGRAM_BUCKETS = LUGE_HISTOGRAM_ROWS * LUGE_HISTOGRAM_ROW_SIZE,
};

static inline size_t luge_histogram_row(uint64_t value)
{
	size_t top_bit = 63 ^ (size_t)__builtin_clzll(value | (LUGE_HISTOGRAM_ROW_SIZE - 1));

	return top_bit + 1 - LUGE_HISTOGRAM_ROW_BITS;
}

/* A bucket of this row is 2^shift wide. */
static inline unsigned luge_histogram_shift(size_t row)
{
	return row ? (unsigned)row - 1 : 0;
}

static inline unsigned luge_histogram_column(uint64_t value, size_t row)
{
	return (value >> luge_histogram_shift(row)) % LUGE_HISTOGRAM_ROW_SIZE;
}

/* Buckets are numbered row by row. */
static inline uint32_t luge_histogram_bucket(uint64_t value)
{
	unsigned shift = (63 ^ (unsigned)__builtin_clzll(value | LUGE_HISTOGRAM_ROW_SIZE)) -
			 LUGE_HISTOGRAM_ROW_BITS;

	return shift * LUGE_HISTOGRAM_ROW_SIZE + (uint32_t)(value >> shift);
}

static inline uint64_t luge_histogram_middle(uint32_t bucket)
{
	size_t row = bucket / LUGE_HISTOGRAM_ROW_SIZE;
	uint64_t digits = bucket % LUGE_HISTOGRAM_ROW_SIZE + (row ? LUGE_HISTOGRAM_ROW_SIZE : 0);
	unsigned shift = luge_histogram_shift(row);

	return (digits << shift) + (UINT64_C(1) << shift) / 2;
}
