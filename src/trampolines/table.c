#include "trampolines/table.h"

#include "clock/clock.h"
#include "patch/island.h"
#include "record/config.h"
#include "trampolines/trampolines.h"

/* The trampolines that depend on the clock. */
typedef void (*plain_set[LUGE_TRAMPOLINE_TAIL_VARIES + 1])(void);

static const plain_set exact = {
	[LUGE_TRAMPOLINE_CALL] = luge_trampoline_call,
	[LUGE_TRAMPOLINE_ENTRY] = luge_trampoline_entry,
	[LUGE_TRAMPOLINE_TAIL_OUT] = luge_trampoline_tail_out,
	[LUGE_TRAMPOLINE_TAIL_INTO] = luge_trampoline_tail_into,
	[LUGE_TRAMPOLINE_TAIL_VARIES] = luge_trampoline_tail_varies,
};

static const plain_set sampled = {
	[LUGE_TRAMPOLINE_CALL] = luge_trampoline_sampled_call,
	[LUGE_TRAMPOLINE_ENTRY] = luge_trampoline_sampled_entry,
	[LUGE_TRAMPOLINE_TAIL_OUT] = luge_trampoline_sampled_tail_out,
	[LUGE_TRAMPOLINE_TAIL_INTO] = luge_trampoline_sampled_tail_into,
	[LUGE_TRAMPOLINE_TAIL_VARIES] = luge_trampoline_sampled_tail_varies,
};

static const plain_set general = {
	[LUGE_TRAMPOLINE_CALL] = luge_trampoline_general_call,
	[LUGE_TRAMPOLINE_ENTRY] = luge_trampoline_general_call,
	[LUGE_TRAMPOLINE_TAIL_OUT] = luge_trampoline_general_tail,
	[LUGE_TRAMPOLINE_TAIL_INTO] = luge_trampoline_general_tail,
	[LUGE_TRAMPOLINE_TAIL_VARIES] = luge_trampoline_general_tail,
};

static struct luge_island fastest;

static const plain_set *choose_plain_set(void)
{
	if (!luge_has_fast_trampolines())
		return &general;
	if (luge_config.needs.samples)
		return &sampled;
	return luge_clock_source() == LUGE_CLOCK_CYCLES ? &exact : &general;
}

static struct luge_island make_island(const plain_set *plain, void (*count)(void))
{
	struct luge_island island = {0};

	for (size_t id = 0; id < LUGE_COUNT_OF(*plain); id++)
		island.trampolines[id] = (*plain)[id];
	island.trampolines[LUGE_TRAMPOLINE_CONDITIONAL_TAIL] = luge_trampoline_general_tail;
	island.trampolines[LUGE_TRAMPOLINE_HOOKED_CALL] = luge_trampoline_hooked_call;
	island.trampolines[LUGE_TRAMPOLINE_HOOKED_TAIL] = luge_trampoline_hooked_tail;
	island.trampolines[LUGE_TRAMPOLINE_COUNTED_CALL] = count;
	for (size_t id = LUGE_TRAMPOLINE_EVENT; id < LUGE_TRAMPOLINE_LIMIT; id++)
		island.trampolines[id] = luge_trampoline_event;
	return island;
}

void luge_trampoline_table_init(bool counts_are_shared)
{
	luge_trampolines_init();
	fastest = make_island(choose_plain_set(), counts_are_shared ? luge_trampoline_shared_count
								    : luge_trampoline_count);
	luge_islands_init(&fastest);
}

int luge_trampoline_table_set_general(bool is_general)
{
	struct luge_island island =
		is_general ? make_island(&general, luge_trampoline_general_count) : fastest;

	return luge_islands_replace(&island);
}
