#include "clock/clock.h"

#include "clock/counter.h"
#include "clock/vdso.h"
#include "os/machine.h"

enum {
	/* An anchor is good to some 20 ns, so the first rate is good to 0.01%. */
	CALIBRATION_MIN_NS = 200000,
	ANCHOR_TRIES = 3,
};

static struct luge_anchor first_anchor;
static _Atomic uint64_t ticks_per_second = LUGE_NS_PER_SECOND;

/* Of a few tries, keeps the quickest: the thread may be preempted in any one. */
struct luge_anchor luge_clock_anchor(void)
{
	struct luge_anchor anchor = {0};
	uint64_t quickest = UINT64_MAX;

	if (luge_clock_source() == LUGE_CLOCK_MONOTONIC) {
		anchor.ticks = anchor.ns = luge_clock_monotonic_ns();
		return anchor;
	}
	for (int i = 0; i < ANCHOR_TRIES; i++) {
		uint64_t before = luge_counter_read();
		uint64_t ns = luge_clock_monotonic_ns();
		uint64_t took = luge_counter_read() - before;

		if (took <= quickest) {
			quickest = took;
			anchor = (struct luge_anchor){before + took / 2, ns};
		}
	}
	return anchor;
}

uint64_t luge_clock_ticks_in(uint64_t ns)
{
	return luge_scale(ns, atomic_load_explicit(&ticks_per_second, memory_order_relaxed),
			  LUGE_NS_PER_SECOND);
}

void luge_clock_set_rate(struct luge_anchor from, struct luge_anchor to)
{
	if (to.ticks > from.ticks && to.ns > from.ns)
		atomic_store_explicit(
			&ticks_per_second,
			luge_scale(to.ticks - from.ticks, LUGE_NS_PER_SECOND, to.ns - from.ns),
			memory_order_relaxed);
}

void luge_clock_init(enum luge_clock_choice choice)
{
	bool cycles = choice == LUGE_CHOOSE_AUTO || choice == LUGE_CHOOSE_SAMPLED
			      ? luge_counter_is_steady()
			      : choice == LUGE_CHOOSE_CYCLES;

	luge_clock_use(cycles && luge_counter_exists ? LUGE_CLOCK_CYCLES : LUGE_CLOCK_MONOTONIC,
		       luge_vdso_clock());
	first_anchor = luge_clock_anchor();
}

struct luge_anchor luge_clock_first_anchor(void)
{
	return first_anchor;
}

struct luge_anchor luge_clock_calibrate(struct luge_anchor from)
{
	struct luge_anchor to;

	do
		to = luge_clock_anchor();
	while (luge_clock_source() == LUGE_CLOCK_CYCLES && to.ns - from.ns < CALIBRATION_MIN_NS);
	luge_clock_set_rate(from, to);
	return to;
}
