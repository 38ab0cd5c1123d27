#include "lib/reader/plan.h"

#include <stdlib.h>

#include "lib/reader/extent.h"
#include "lib/reader/reader_state.h"

enum {
	/* Enough parts that the cores finish together, and few enough that merging costs little. */
	USUAL_PARTS = 32,
	DEFAULT_MIN_PART_SLOTS = 1 << 18,
	MAX_PART_SLOTS = 1 << 22,
	/* A damaged trace can claim any number of slots. */
	MAX_PARTS = 1 << 16,
	/* Beginning a stretch costs about as much as reading this many slots. */
	STRETCH_COST_SLOTS = 1024,
};

#define MAX_STRETCH_SLOTS (UINT64_C(1) << 40)

static uint64_t size_of(struct luge_extent extent)
{
	return LUGE_MIN(extent.end - extent.first, MAX_STRETCH_SLOTS);
}

static uint64_t part_slots_for(const struct luge_reading *reading, uint64_t slot_count)
{
	uint64_t least = reading->min_part_slots ? reading->min_part_slots : DEFAULT_MIN_PART_SLOTS;
	uint64_t usual = LUGE_MIN(slot_count / USUAL_PARTS, MAX_PART_SLOTS);

	return LUGE_MAX(LUGE_MAX(least, usual), slot_count / MAX_PARTS);
}

/* The main reader has the first run, so the first part begins one slot in. */
static int cut_stretch(struct luge_plan *plan, const struct luge_stretch *stretch,
		       struct luge_extent extent, uint64_t part_slots)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a part has slots */
	uint64_t count = size_of(extent) / part_slots;
	struct luge_part_plan part = {.stretch = stretch, .end_slot = extent.first + 1};
	int error = 0;

	for (uint64_t i = 1; i <= count && !error; i++) {
		part.first_slot = part.end_slot;
		part.end_slot = extent.first + luge_scale(size_of(extent), i, count);
		error = LUGE_APPEND(&plan->parts, part);
	}
	return error;
}

/* A part can end past its slot, by the rest of a run and the search for a settled place. */
static struct luge_extent skimmed(const struct luge_stretch *stretch, struct luge_extent extent)
{
	uint64_t overshoot = LUGE_HALT_SLACK_SLOTS + LUGE_BUFFER_MAX_SLOTS;
	uint64_t end = stretch->skim_slot - LUGE_MIN(stretch->skim_slot, overshoot);

	extent.end = LUGE_MAX(LUGE_MIN(extent.end, end), extent.first);
	return extent;
}

static int cut(struct luge_plan *plan, const luge_stretches *stretches,
	       const struct luge_extent *extents, bool only_skims, uint64_t part_slots)
{
	uint64_t room = 0; /* in the last part, for more whole stretches */
	int error = 0;

	for (size_t i = 0; i < stretches->count && !error; i++) {
		const struct luge_stretch *stretch = &stretches->items[i];
		uint64_t size = size_of(extents[i]);

		if (only_skims) {
			error = cut_stretch(plan, stretch, skimmed(stretch, extents[i]),
					    part_slots);
		} else if (stretch->thread && size >= 2 * part_slots) {
			error = cut_stretch(plan, stretch, extents[i], part_slots);
			room = 0;
		} else if (room) {
			plan->parts.items[plan->parts.count - 1].whole_count++;
			room -= LUGE_MIN(room, size + STRETCH_COST_SLOTS);
		} else {
			error = LUGE_APPEND(
				&plan->parts,
				(struct luge_part_plan){.stretch = stretch, .whole_count = 1});
			room = part_slots - LUGE_MIN(part_slots, size + STRETCH_COST_SLOTS);
		}
	}
	return error;
}

int luge_plan_make(const struct luge_reading *reading, const luge_stretches *stretches,
		   bool only_skims, struct luge_plan *plan)
{
	struct luge_seeker seeker = {.recording = reading->recording,
				     .selection = reading->selection};
	struct luge_extent *extents = calloc(stretches->count + 1, sizeof(*extents));
	int error;

	*plan = (struct luge_plan){0};
	if (!extents)
		return -ENOMEM;
	for (size_t i = 0; i < stretches->count; i++) {
		const struct luge_stretch *stretch = &stretches->items[i];

		if (stretch->thread)
			extents[i] = luge_seeker_extent(&seeker, stretch);
		else
			extents[i].end = stretch->trace->profile.path_count;
		plan->slot_count += size_of(extents[i]);
	}
	error = luge_seeker_close(&seeker);
	if (!error)
		error = cut(plan, stretches, extents, only_skims,
			    part_slots_for(reading, plan->slot_count));
	/* One part would only add the cost of merging it. */
	if (plan->parts.count == 1)
		plan->parts.count = 0;
	free(extents);
	return error;
}
