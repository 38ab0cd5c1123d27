#include "format/anchors.h"

/* Twice the most that adjtime() and NTP change the clock's rate by. */
#define SLEW 0.001
/* The largest error assumed for an anchor. Emulators come near it. */
#define ANCHOR_ERROR_NS 20000.0

struct luge_clock_rate luge_clock_rate_between(struct luge_anchor from, struct luge_anchor to)
{
	double ticks = luge_anchor_ticks_between(from, to);
	double ns = luge_anchor_ns_between(from, to);

	if (ticks <= 0 || ns <= 0)
		return (struct luge_clock_rate){1, 0};
	return (struct luge_clock_rate){ticks / ns, ns};
}

double luge_clock_excess_ticks(struct luge_clock_rate rate, struct luge_anchor from,
			       struct luge_anchor to)
{
	return luge_anchor_ticks_between(from, to) -
	       luge_anchor_ns_between(from, to) * rate.ticks_per_ns;
}

bool luge_clock_has_jumped(struct luge_clock_rate rate, struct luge_anchor from,
			   struct luge_anchor to)
{
	double excess_ns = luge_clock_excess_ticks(rate, from, to) / rate.ticks_per_ns;

	return rate.baseline_ns > 0 &&
	       __builtin_fabs(excess_ns) >
		       LUGE_CLOCK_JUMP_MIN_NS + __builtin_fabs(luge_anchor_ns_between(from, to)) *
							(SLEW + ANCHOR_ERROR_NS / rate.baseline_ns);
}

bool luge_clock_jump_covers_middle(double excess_ticks, struct luge_anchor from,
				   struct luge_anchor to)
{
	double ticks = luge_anchor_ticks_between(from, to);

	return excess_ticks > ticks / 2 && excess_ticks <= ticks;
}
