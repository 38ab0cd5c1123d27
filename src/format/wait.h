/* Time that a thread spent off its processor, and the slot that records it. */
#pragma once

#include "format/slot.h"

/* The rest of a thread's time, it was running. */
struct luge_wait {
	uint64_t runnable_ns; /* it could have run, but had no processor */
	uint64_t blocked_ns;  /* it waited for something else */
};

static inline uint64_t luge_wait_ns(struct luge_wait wait)
{
	return wait.runnable_ns + wait.blocked_ns;
}

static inline void luge_wait_add(struct luge_wait *sum, struct luge_wait more)
{
	sum->runnable_ns += more.runnable_ns;
	sum->blocked_ns += more.blocked_ns;
}

/* As much of the wait as fits in a time. Runnable time is the last to go, as it is the surer. */
static inline struct luge_wait luge_wait_within(struct luge_wait wait, uint64_t ns)
{
	wait.runnable_ns = wait.runnable_ns < ns ? wait.runnable_ns : ns;
	ns -= wait.runnable_ns;
	wait.blocked_ns = wait.blocked_ns < ns ? wait.blocked_ns : ns;
	return wait;
}

/* In a slot, each part is a floating-point number: so many digits, shifted left by the rest. */
enum {
	LUGE_WAIT_PART_BITS = 28,
	LUGE_WAIT_DIGIT_BITS = 23,
	LUGE_WAIT_SHIFT_MAX = (1 << (LUGE_WAIT_PART_BITS - LUGE_WAIT_DIGIT_BITS)) - 1,
};

/* It rounds down, and stops at about 200 days. */
static inline uint64_t luge_wait_part_encode(uint64_t ns)
{
	uint64_t shift = 0;

	while (ns >> shift >> LUGE_WAIT_DIGIT_BITS)
		shift++;
	return shift > LUGE_WAIT_SHIFT_MAX ? (UINT64_C(1) << LUGE_WAIT_PART_BITS) - 1
					   : shift << LUGE_WAIT_DIGIT_BITS | ns >> shift;
}

/* Takes the low bits. */
static inline uint64_t luge_wait_part_decode(uint64_t bits)
{
	return bits % (UINT64_C(1) << LUGE_WAIT_DIGIT_BITS)
	       << (bits >> LUGE_WAIT_DIGIT_BITS & LUGE_WAIT_SHIFT_MAX);
}

static inline struct luge_slot luge_slot_make_wait(struct luge_wait wait, uint64_t ticks)
{
	uint64_t parts = luge_wait_part_encode(wait.blocked_ns) << LUGE_WAIT_PART_BITS |
			 luge_wait_part_encode(wait.runnable_ns);

	return (struct luge_slot){.value = ticks << 8, .tag = parts << 8 | LUGE_SLOT_WAIT};
}

static inline struct luge_wait luge_slot_wait(const struct luge_slot *slot)
{
	return (struct luge_wait){luge_wait_part_decode(slot->tag >> 8),
				  luge_wait_part_decode(slot->tag >> 8 >> LUGE_WAIT_PART_BITS)};
}
