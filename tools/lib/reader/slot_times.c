#include "lib/reader/slot_times.h"

#include <string.h>

#include "os/wide.h"

enum {
	LANES = 4,
};

typedef uint64_t words __attribute__((vector_size(LANES * sizeof(uint64_t))));
typedef double reals __attribute__((vector_size(LANES * sizeof(double))));
typedef int32_t offsets __attribute__((vector_size(LANES * sizeof(int32_t))));

#define TWO_TO_52_BITS UINT64_C(0x4330000000000000)

struct luge_time_scale luge_time_scale_for(const struct walker *walker,
					   const struct luge_slot *slot)
{
	int64_t last_ns =
		(int64_t)LUGE_MIN(walker->selection.to_ns, (uint64_t)INT64_MAX) - walker->anchor_ns;
	uint64_t sp_base = luge_slot_sp(slot) & ~LUGE_SP_LOW_MASK, reach = UINT64_C(1) << 31;

	while ((double)reach * walker->ns_per_tick >= INT32_MAX)
		reach /= 2;
	return (struct luge_time_scale){
		.sp_base = sp_base,
		.origin = (walker->anchor_ticks - reach) << 8 | sp_base >> 32,
		.spare_bits = ~((2 * reach - 1) << 8),
		.bias = 0x1p52 + (double)reach,
		.ns_per_tick = walker->ns_per_tick,
		.last_ns = (int32_t)LUGE_MAX(LUGE_MIN(last_ns, INT32_MAX), INT32_MIN),
		.is_wide = LUGE_HAS_WIDE(),
	};
}

/*
 * Does the arithmetic of time_at() for several slots at once. Returns false if some slot has a time
 * that is too far from the anchor for 32 bits or is past the window, no time, or another `sp_base`.
 * A number below 2^52 in the low bits of the double 2^52 makes their sum.
 */
static LUGE_ALWAYS_INLINE bool convert(const struct luge_time_scale *given,
				       const struct luge_slot *slots, size_t count, int32_t *times)
{
	const struct luge_time_scale scale = *given;
	words flaws = {0};
	offsets late = {0};

	for (size_t i = 0; i < count; i += LANES) {
		words low, high, ticks;
		reals exact;
		offsets ns;

		LUGE_LOAD(low, &slots[i]);
		LUGE_LOAD(high, &slots[i + LANES / 2]);
		ticks = LUGE_SHUFFLE(low, high, 0, 2, 4, 6) - scale.origin;
		flaws |= ticks;
		ticks = (ticks & ~scale.spare_bits) >> 8 | TWO_TO_52_BITS;
		exact = ((reals)ticks - scale.bias) * scale.ns_per_tick;
#if defined(__clang__) || __GNUC__ >= 9
		ns = __builtin_convertvector(exact, offsets);
#else
		ns = (offsets){exact[0], exact[1], exact[2], exact[3]};
#endif
		late |= ns > scale.last_ns;
		memcpy(&times[i], &ns, sizeof(ns));
	}
	return !((flaws[0] | flaws[1] | flaws[2] | flaws[3]) & scale.spare_bits) &&
	       !(late[0] | late[1] | late[2] | late[3]);
}

LUGE_WIDE static bool convert_wide(const struct luge_time_scale *scale,
				   const struct luge_slot *slots, size_t count, int32_t *times)
{
	return convert(scale, slots, count, times);
}

/* Tries few slots after a failure, since slots with no time tend to come together. */
bool luge_slot_times_find(struct luge_slot_times *times, const struct luge_time_scale *scale,
			  const struct luge_slot *slot, const struct luge_slot *end)
{
	size_t count =
		LUGE_MIN((size_t)(end - slot), times->count ? LUGE_SLOT_TIMES_MAX : 4 * LANES);

	times->first = slot;
	for (count -= count % LANES; count; count = count / 2 - count / 2 % LANES) {
		if (scale->is_wide ? convert_wide(scale, slot, count, times->ns)
				   : convert(scale, slot, count, times->ns))
			break;
	}
	times->count = count;
	return count;
}
