#include "trampolines/table.h"

#include "clock/clock.h"
#include "patch/island.h"
#include "record/config.h"
#include "trampolines/trampolines.h"

static void set_plain(struct luge_island *island, void (*call)(void), void (*tail_out)(void),
		      void (*tail_into)(void), void (*tail_varies)(void))
{
	island->trampolines[LUGE_TRAMPOLINE_CALL] = call;
	island->trampolines[LUGE_TRAMPOLINE_TAIL_OUT] = tail_out;
	island->trampolines[LUGE_TRAMPOLINE_TAIL_INTO] = tail_into;
	island->trampolines[LUGE_TRAMPOLINE_TAIL_VARIES] = tail_varies;
}

void luge_trampoline_table_init(bool counts_are_shared)
{
	struct luge_island island = {0};

	luge_trampolines_init();
	if (luge_has_fast_trampolines() && luge_config.needs.samples)
		set_plain(&island, luge_trampoline_sampled_call, luge_trampoline_sampled_tail_out,
			  luge_trampoline_sampled_tail_into, luge_trampoline_sampled_tail_varies);
	else if (luge_has_fast_trampolines() && luge_clock_source() == LUGE_CLOCK_CYCLES)
		set_plain(&island, luge_trampoline_call, luge_trampoline_tail_out,
			  luge_trampoline_tail_into, luge_trampoline_tail_varies);
	else
		set_plain(&island, luge_trampoline_general_call, luge_trampoline_general_tail,
			  luge_trampoline_general_tail, luge_trampoline_general_tail);
	island.trampolines[LUGE_TRAMPOLINE_CONDITIONAL_TAIL] = luge_trampoline_general_tail;
	island.trampolines[LUGE_TRAMPOLINE_HOOKED_CALL] = luge_trampoline_hooked_call;
	island.trampolines[LUGE_TRAMPOLINE_HOOKED_TAIL] = luge_trampoline_hooked_tail;
	island.trampolines[LUGE_TRAMPOLINE_COUNTED_CALL] =
		counts_are_shared ? luge_trampoline_shared_count : luge_trampoline_count;
	for (size_t id = LUGE_TRAMPOLINE_EVENT; id < LUGE_TRAMPOLINE_LIMIT; id++)
		island.trampolines[id] = luge_trampoline_event;
	luge_islands_init(&island);
}
