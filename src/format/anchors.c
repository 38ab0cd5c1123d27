#include "format/anchors.h"

/* Twice the most that adjtime() and NTP change the clock's rate by. */
#define SLEW 0.001
/* The largest error assumed for an anchor. Emulators come near it. */
#define ANCHOR_ERROR_NS 20000.0
/* The sieve keeps anchors this far apart, and any that stray by this much. */
#define SPACING_NS 10e6
#define STRAY_NS (LUGE_CLOCK_JUMP_MIN_NS / 4.0)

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

size_t luge_anchor_sift(struct luge_anchor_sieve *sieve, struct luge_anchor anchor,
			struct luge_anchor *kept)
{
	struct luge_clock_rate rate = luge_clock_rate_between(sieve->base, sieve->kept);
	bool has_rate = rate.baseline_ns >= SPACING_NS;
	bool keeps_pace =
		has_rate && __builtin_fabs(luge_clock_excess_ticks(rate, sieve->kept, anchor)) <
				    STRAY_NS * rate.ticks_per_ns;
	size_t count = 0;

	if (!anchor.ns)
		return 0;
	if (keeps_pace && luge_anchor_ns_between(sieve->kept, anchor) < SPACING_NS) {
		if (anchor.ticks > LUGE_MAX(sieve->kept.ticks, sieve->held.ticks))
			sieve->held = anchor;
		return 0;
	}
	if (!keeps_pace && sieve->held.ns)
		kept[count++] = sieve->held;
	if (!sieve->base.ns || (has_rate && !keeps_pace) ||
	    luge_clock_rate_between(sieve->base, anchor).baseline_ns <= 0)
		sieve->base = anchor;
	sieve->kept = kept[count++] = anchor;
	sieve->held = (struct luge_anchor){0};
	return count;
}
