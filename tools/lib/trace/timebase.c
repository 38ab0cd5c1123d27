#include "lib/trace/timebase.h"

#include <stdlib.h>

#include "format/anchors.h"
#include "lib/util/sorted.h"

/* Anchors this far apart give a rate to under a part in a million. */
#define KNOT_NS 100e6
/* Stretches whose rates differ by less than this share a segment. */
#define SAME_RATE 2e-6
/* Damage can give any number, and converting one that is too large is undefined. */
#define LARGEST 0x1p62
/* Doubles from this one to twice as much are the consecutive integers. */
#define INTEGRAL 0x1p52
/* Days of any counter, and far less than INTEGRAL. */
#define NEAR_TICKS (UINT64_C(1) << 48)
#define BLOCK_SLOTS 16

static uint64_t add_signed(uint64_t ticks, double difference)
{
	return ticks + (uint64_t)(int64_t)LUGE_MAX(LUGE_MIN(difference, LARGEST), -LARGEST);
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_ticks(const void *left, const void *right)
{
	const struct luge_anchor *a = left, *b = right;

	return a->ticks != b->ticks ? compare(a->ticks, b->ticks) : compare(a->ns, b->ns);
}

static int by_ns(const void *left, const void *right)
{
	const struct luge_anchor *a = left, *b = right;

	return a->ns != b->ns ? compare(a->ns, b->ns) : compare(a->ticks, b->ticks);
}

/*
 * Sorts by CLOCK_MONOTONIC if the counter was reset, and otherwise by the counter, since either can
 * go back. The file's order is nearly right, and shows a reset.
 */
static void sort_by_time(luge_anchors *anchors)
{
	struct luge_anchor *items = anchors->items;
	bool was_reset = false;

	for (size_t i = 1; i < anchors->count; i++)
		was_reset |=
			items[i].ns > items[i - 1].ns &&
			luge_anchor_ticks_between(items[i], items[i - 1]) > LUGE_CLOCK_JUMP_MIN_NS;
	if (anchors->count)
		qsort(items, anchors->count, sizeof(*items), was_reset ? by_ns : by_ticks);
}

/*
 * The rate up to anchor `last`, over about KNOT_NS, or from `*from` if that is less. Advances
 * `*from`.
 */
static struct luge_clock_rate recent_rate(const struct luge_anchor *anchors, size_t *from,
					  size_t last)
{
	while (*from < last && luge_anchor_ns_between(anchors[*from + 1], anchors[last]) >= KNOT_NS)
		++*from;
	return luge_clock_rate_between(anchors[*from], anchors[last]);
}

/* Whether the anchors from this one on have a new rate, as on another host, and no further jump. */
static bool begins_rate(const luge_anchors *anchors, size_t first)
{
	const struct luge_anchor *items = anchors->items + first;
	struct luge_clock_rate rate = luge_clock_rate_between(items[0], items[1]);

	return first + 2 < anchors->count && rate.baseline_ns > 0 &&
	       !luge_clock_has_jumped(rate, items[1], items[2]);
}

static int add_jump(struct luge_timebase *timebase, struct luge_clock_rate rate,
		    struct luge_anchor before, struct luge_anchor after)
{
	struct luge_clock_jump jump = {.before = before, .after = after, .rate_change = 1};

	jump.excess_ticks = luge_clock_excess_ticks(rate, before, after);
	jump.excess_ns = jump.excess_ticks / rate.ticks_per_ns;
	if (after.ticks < before.ticks)
		jump.kind = LUGE_JUMP_RESET;
	else if (after.ns < before.ns)
		jump.kind = LUGE_JUMP_CLOCK_BACK;
	else
		jump.kind = jump.excess_ticks > 0 ? LUGE_JUMP_AHEAD : LUGE_JUMP_BEHIND;
	return LUGE_APPEND(&timebase->jumps, jump);
}

int luge_timebase_find_jumps(struct luge_timebase *timebase, luge_anchors *anchors)
{
	struct luge_clock_rate rate = {1, 0};
	size_t from = 0;

	sort_by_time(anchors);
	for (size_t i = 1; i < anchors->count; i++) {
		const struct luge_anchor *items = anchors->items;
		struct luge_clock_rate recent = recent_rate(items, &from, i - 1);

		if (recent.baseline_ns > 0)
			rate = recent;
		if (luge_clock_has_jumped(rate, items[i - 1], items[i]) &&
		    (recent.baseline_ns > 0 || !begins_rate(anchors, i - 1))) {
			if (add_jump(timebase, rate, items[i - 1], items[i]) < 0)
				return -ENOMEM;
			from = i;
		}
	}
	return 0;
}

/* The anchors from one jump to the next. */
struct stretch {
	const struct luge_anchor *first;
	const struct luge_anchor *last;
	struct luge_clock_jump *jump_before; /* NULL for the first */
};

static struct stretch stretch_after(const struct luge_timebase *timebase,
				    const luge_anchors *anchors, const struct luge_anchor *first,
				    size_t index)
{
	struct stretch stretch = {first, first, index ? &timebase->jumps.items[index - 1] : NULL};
	const struct luge_anchor *end = anchors->items + anchors->count;

	while (stretch.last + 1 < end &&
	       (index == timebase->jumps.count ||
		by_ticks(stretch.last + 1, &timebase->jumps.items[index].after) != 0))
		stretch.last++;
	return stretch;
}

static double mean_ns_per_tick(const struct luge_timebase *timebase, const luge_anchors *anchors)
{
	const struct luge_anchor *next = anchors->items;
	double ns = 0, ticks = 0;

	for (size_t i = 0; i <= timebase->jumps.count && next < anchors->items + anchors->count;
	     i++) {
		struct stretch stretch = stretch_after(timebase, anchors, next, i);
		struct luge_clock_rate rate =
			luge_clock_rate_between(*stretch.first, *stretch.last);

		ns += rate.baseline_ns;
		ticks += rate.baseline_ns * rate.ticks_per_ns;
		next = stretch.last + 1;
	}
	return ticks > 0 ? ns / ticks : 1;
}

static struct luge_clock_segment *last_segment(const struct luge_timebase *timebase)
{
	return &timebase->segments.items[timebase->segments.count - 1];
}

static struct luge_clock_era *last_era(const struct luge_timebase *timebase)
{
	return &timebase->eras.items[timebase->eras.count - 1];
}

static uint64_t in_segment(const struct luge_clock_segment *segment, uint64_t ticks)
{
	return add_signed(segment->even_base,
			  (double)(int64_t)(ticks - segment->base.ticks) * segment->scale);
}

/* luge_timebase_finish() has made room for these two. */

static void add_segment(struct luge_timebase *timebase, struct luge_clock_segment segment)
{
	timebase->segments.items[timebase->segments.count++] = segment;
	last_era(timebase)->segment_count++;
}

static void begin_era(struct luge_timebase *timebase, uint64_t from_ns, uint64_t low_ticks)
{
	timebase->eras.items[timebase->eras.count++] = (struct luge_clock_era){
		timebase->segments.count, 0, from_ns, low_ticks, UINT64_MAX};
}

/* Begins the segment after the jump, at the rate of the one before. */
static void cross_jump(struct luge_timebase *timebase, struct luge_clock_jump *jump)
{
	struct luge_clock_segment segment = *last_segment(timebase);
	double ticks = luge_anchor_ticks_between(jump->before, jump->after);
	/* What the counter would have added, had it kept pace. */
	double due_ticks = ticks - jump->excess_ticks;

	jump->from_ticks = in_segment(&segment, jump->before.ticks);
	segment.base = jump->after;
	segment.from_ticks = jump->after.ticks;
	if (jump->kind == LUGE_JUMP_RESET) {
		last_era(timebase)->high_ticks = add_signed(jump->before.ticks, due_ticks);
		segment.from_ticks = (double)jump->after.ticks > due_ticks
					     ? add_signed(jump->after.ticks, -due_ticks)
					     : 0;
		begin_era(timebase, jump->after.ns, segment.from_ticks);
		ticks = due_ticks;
	} else if (jump->kind == LUGE_JUMP_AHEAD_LEFT_OUT) {
		segment.from_ticks = jump->at_ticks;
		ticks = due_ticks;
	} else {
		timebase->lead_ns =
			(int64_t)add_signed((uint64_t)timebase->lead_ns, jump->excess_ns);
	}
	segment.even_base = jump->to_ticks = add_signed(jump->from_ticks, ticks * segment.scale);
	add_segment(timebase, segment);
}

/* The first anchor that is a knot's length on, or the last if less than that would be left. */
static const struct luge_anchor *next_knot(const struct luge_anchor *knot,
					   const struct luge_anchor *last)
{
	const struct luge_anchor *next = knot + 1;

	while (next < last && luge_anchor_ns_between(*knot, *next) < KNOT_NS)
		next++;
	return luge_anchor_ns_between(*next, *last) < KNOT_NS ? last : next;
}

/* The last segment begins at the stretch's first anchor. This fits it, and adds more as needed. */
static void fit_stretch(struct luge_timebase *timebase, struct stretch stretch)
{
	double scale_before = last_segment(timebase)->scale;
	size_t first_segment = timebase->segments.count - 1;

	for (const struct luge_anchor *knot = stretch.first, *next; knot < stretch.last;
	     knot = next) {
		struct luge_clock_segment *segment = last_segment(timebase);
		struct luge_clock_rate rate;
		double scale;

		next = next_knot(knot, stretch.last);
		rate = luge_clock_rate_between(*knot, *next);
		scale = 1 / (rate.ticks_per_ns * timebase->ns_per_tick);
		if (rate.baseline_ns <= 0)
			continue;
		if (knot > stretch.first &&
		    __builtin_fabs(scale / segment->scale - 1) > SAME_RATE) {
			add_segment(timebase, (struct luge_clock_segment){
						      knot->ticks, *knot,
						      in_segment(segment, knot->ticks), scale});
			continue;
		}
		rate = luge_clock_rate_between(segment->base, *next);
		scale = 1 / (rate.ticks_per_ns * timebase->ns_per_tick);
		/* Over a short time, a rate that has not visibly changed is best left as it was. */
		if (rate.baseline_ns >= KNOT_NS ||
		    __builtin_fabs(scale / segment->scale - 1) > 0.01)
			segment->scale = scale;
	}
	if (stretch.jump_before)
		stretch.jump_before->rate_change =
			scale_before / timebase->segments.items[first_segment].scale;
}

int luge_timebase_finish(struct luge_timebase *timebase, const luge_anchors *anchors)
{
	const struct luge_anchor *next = anchors->items;

	timebase->ns_per_tick = anchors->count ? mean_ns_per_tick(timebase, anchors) : 1;
	if (!anchors->count)
		return 0;
	/* Each segment begins at an anchor or at a jump, and each era but the first at a jump. */
	if (LUGE_TRY_RESERVE(&timebase->segments, anchors->count + timebase->jumps.count) < 0 ||
	    LUGE_TRY_RESERVE(&timebase->eras, timebase->jumps.count + 1) < 0)
		return -ENOMEM;
	begin_era(timebase, 0, 0);
	add_segment(timebase, (struct luge_clock_segment){0, *next, next->ticks, 1});
	for (size_t i = 0; i <= timebase->jumps.count && next < anchors->items + anchors->count;
	     i++) {
		struct stretch stretch = stretch_after(timebase, anchors, next, i);

		if (stretch.jump_before)
			cross_jump(timebase, stretch.jump_before);
		fit_stretch(timebase, stretch);
		next = stretch.last + 1;
	}
	return 0;
}

void luge_timebase_release(struct luge_timebase *timebase)
{
	free(timebase->jumps.items);
	free(timebase->segments.items);
	free(timebase->eras.items);
}

static const struct luge_clock_segment *segment_in(const struct luge_timebase *timebase, size_t era,
						   uint64_t ticks)
{
	const struct luge_clock_era *bounds = &timebase->eras.items[era];
	const struct luge_clock_segment *first = &timebase->segments.items[bounds->first_segment];

	return first + luge_count_up_to(first + 1, bounds->segment_count - 1, sizeof(*first),
					offsetof(struct luge_clock_segment, from_ticks), ticks);
}

static uint64_t in_era(const struct luge_timebase *timebase, size_t era, uint64_t ticks)
{
	return in_segment(segment_in(timebase, era, ticks), ticks);
}

static bool era_has(const struct luge_timebase *timebase, size_t era, uint64_t ticks)
{
	return ticks >= timebase->eras.items[era].low_ticks &&
	       ticks <= timebase->eras.items[era].high_ticks;
}

static size_t era_of(const struct luge_timebase *timebase, struct luge_anchor anchor)
{
	return LUGE_MAX(LUGE_COUNT_UP_TO(&timebase->eras, from_ns, anchor.ns), 1) - 1;
}

uint64_t luge_timebase_anchor(const struct luge_timebase *timebase, struct luge_anchor anchor)
{
	if (luge_timebase_is_even(timebase))
		return anchor.ticks;
	return in_era(timebase, era_of(timebase, anchor), anchor.ticks);
}

uint64_t luge_timebase_after(const struct luge_timebase *timebase, uint64_t ticks,
			     uint64_t earliest_even_ticks)
{
	size_t era = 0;

	if (luge_timebase_is_even(timebase))
		return ticks;
	while (era + 1 < timebase->eras.count &&
	       (!era_has(timebase, era, ticks) ||
		in_era(timebase, era, ticks) < earliest_even_ticks))
		era++;
	return in_era(timebase, era, ticks);
}

/*
 * The anchor's era if that contains the ticks; or else the nearest that does, an earlier one first.
 */
static size_t era_near(const struct luge_timebase *timebase, struct luge_anchor anchor,
		       uint64_t ticks)
{
	size_t own = era_of(timebase, anchor);

	for (size_t era = own + 1; era--;) {
		if (era_has(timebase, era, ticks))
			return era;
	}
	for (size_t era = own + 1; era < timebase->eras.count; era++) {
		if (era_has(timebase, era, ticks))
			return era;
	}
	return own;
}

/* The same word of two slots. */
typedef uint64_t word_pair __attribute__((vector_size(2 * sizeof(uint64_t))));
typedef double double_pair __attribute__((vector_size(sizeof(word_pair))));

/*
 * Does in_segment() for a block of slots, if all have times from `low` to `last`. These must be
 * from 0 to NEAR_TICKS past the segment's base. Few vector units convert 64-bit integers, so it
 * uses the fact that from INTEGRAL on, a double's low bits are its integer part.
 */
static bool convert_block(const struct luge_clock_segment *segment, uint64_t low, uint64_t last,
			  struct luge_slot *slots)
{
	const word_pair integral = (word_pair)(double_pair){INTEGRAL, INTEGRAL};
	const double low_offset = (double)(int64_t)(low - segment->base.ticks);
	word_pair converted[BLOCK_SLOTS / 2], outside = {0}, tags = {0};

	for (size_t i = 0; i < BLOCK_SLOTS / 2; i++) {
		word_pair values = {slots[2 * i].value, slots[2 * i + 1].value};
		word_pair offsets = (values - (low << 8)) >> 8;
		double_pair exact = ((double_pair)(offsets | integral) - (INTEGRAL - low_offset)) *
				    segment->scale;
		double_pair nearest = exact + INTEGRAL;
		word_pair floors = (word_pair)nearest + (word_pair)(nearest - INTEGRAL > exact);

		tags |= (word_pair){slots[2 * i].tag, slots[2 * i + 1].tag};
		outside |= last - low - offsets;
		converted[i] = (floors - integral + segment->even_base) << 8 | (values & 0xff);
	}
	if ((outside[0] | outside[1]) >> 63 || (tags[0] | tags[1]) & LUGE_SLOT_FIRST_UNTIMED)
		return false;
	for (size_t i = 0; i < BLOCK_SLOTS / 2; i++) {
		slots[2 * i].value = converted[i][0];
		slots[2 * i + 1].value = converted[i][1];
	}
	return true;
}

/*
 * Converts blocks of slots from the last back, for as long as they lie in this segment of the first
 * era. Returns how many slots are left.
 */
static size_t convert_blocks(const struct luge_timebase *timebase,
			     const struct luge_clock_segment *segment, struct luge_anchor anchor,
			     struct luge_slot *slots, size_t count)
{
	uint64_t low = LUGE_MAX(segment->from_ticks, segment->base.ticks);
	uint64_t end = segment->base.ticks + NEAR_TICKS;

	if (segment + 1 < timebase->segments.items + timebase->eras.items[0].segment_count)
		end = LUGE_MIN(end, segment[1].from_ticks);
	if (end <= low || anchor.ticks - segment->base.ticks + NEAR_TICKS > 2 * NEAR_TICKS ||
	    !(segment->scale > 0 && segment->scale * (double)NEAR_TICKS < INTEGRAL))
		return count;
	while (count >= BLOCK_SLOTS &&
	       convert_block(segment, low, end - 1, slots + count - BLOCK_SLOTS))
		count -= BLOCK_SLOTS;
	return count;
}

/* From the last slot back, so that each reset shows as a step up. */
void luge_timebase_convert(const struct luge_timebase *timebase, struct luge_anchor anchor,
			   struct luge_slot *slots, size_t count)
{
	const struct luge_clock_segment *segment = NULL;
	uint64_t later = 0;
	size_t era = 0;

	if (luge_timebase_is_even(timebase))
		return;
	while (count--) {
		struct luge_slot *slot = &slots[count];
		uint64_t ticks = luge_slot_whole_ticks(slot, anchor.ticks);

		if (luge_slot_kind(slot) >= LUGE_SLOT_FIRST_UNTIMED)
			continue;
		if (!segment)
			era = era_near(timebase, anchor, ticks);
		else if (era &&
			 (ticks > later + LUGE_CLOCK_JUMP_MIN_NS || !era_has(timebase, era, ticks)))
			era--;
		if (!era || !segment || ticks > later || ticks < segment->from_ticks)
			segment = segment_in(timebase, era, ticks);
		*slot = luge_slot_make((uint32_t)slot->tag, luge_slot_sp(slot),
				       in_segment(segment, ticks));
		later = ticks;
		if (!era && count % BLOCK_SLOTS == 0)
			count = convert_blocks(timebase, segment, anchor, slots, count);
	}
}
