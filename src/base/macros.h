/* Small helpers that the language lacks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define LUGE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LUGE_CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer) - offsetof(type, member)))

/* LUGE_MIN() and LUGE_MAX() evaluate an argument twice. */
#define LUGE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LUGE_MAX(a, b) ((a) > (b) ? (a) : (b))

#define LUGE_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LUGE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LUGE_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define LUGE_ALWAYS_INLINE inline __attribute__((always_inline))

/* A symbol of the agent that programs can see. It must also be in src/agent/libluge.map. */
#define LUGE_EXPORT __attribute__((visibility("default")))
/* On a declaration, lets the compiler reach a variable without the global offset table. */
#define LUGE_HIDDEN __attribute__((visibility("hidden")))
/*
 * Declares something that only newer C libraries have. Its address is null in a process whose
 * library lacks it, whichever one luge was built against.
 */
#define LUGE_IF_PRESENT extern __attribute__((weak))

#define LUGE_KIB (UINT64_C(1) << 10)
#define LUGE_MIB (UINT64_C(1) << 20)
#define LUGE_GIB (UINT64_C(1) << 30)
#define LUGE_NS_PER_SECOND UINT64_C(1000000000)

/* The alignment is a power of two. */
static inline uint64_t luge_align_down(uint64_t value, uint64_t alignment)
{
	return value & ~(alignment - 1);
}

static inline uint64_t luge_align_up(uint64_t value, uint64_t alignment)
{
	return luge_align_down(value + alignment - 1, alignment);
}

/* The least power of two that is not below the value, which is at most 2^63. */
static inline uint64_t luge_power_of_two(uint64_t value)
{
	return value <= 1 ? 1 : UINT64_C(2) << (63 - __builtin_clzll(value - 1));
}

/*
 * value * numerator / denominator, rounded down, or UINT64_MAX on overflow. It is exact as long as
 * numerator * denominator fits in 64 bits.
 */
static inline uint64_t luge_scale(uint64_t value, uint64_t numerator, uint64_t denominator)
{
	uint64_t rest = value % denominator;
	uint64_t whole, part;

	if (__builtin_mul_overflow(value / denominator, numerator, &whole))
		return UINT64_MAX;
	for (; __builtin_mul_overflow(rest, numerator, &part) && denominator > 1; rest /= 2)
		denominator /= 2;
	return __builtin_add_overflow(whole, part / denominator, &whole) ? UINT64_MAX : whole;
}

/* Fibonacci hashing, to 1 to 64 bits: the product's top bits depend on every bit of the key. */
static inline uint64_t luge_hash(uint64_t key, unsigned bits)
{
	return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}
