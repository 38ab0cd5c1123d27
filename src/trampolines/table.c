#include "trampolines/table.h"

#include "clock/clock.h"
#include "patch/island.h"
#include "trampolines/trampolines.h"

void luge_trampoline_table_init(bool counts_are_shared)
{
	bool fast = luge_clock_source() == LUGE_CLOCK_CYCLES && luge_has_fast_trampolines();
	struct luge_island island = {0};

	luge_trampolines_init();
	island.trampolines[LUGE_TRAMPOLINE_CALL] =
		fast ? luge_trampoline_call : luge_trampoline_general_call;
	island.trampolines[LUGE_TRAMPOLINE_TAIL_OUT] =
		fast ? luge_trampoline_tail_out : luge_trampoline_general_tail;
	island.trampolines[LUGE_TRAMPOLINE_TAIL_INTO] =
		fast ? luge_trampoline_tail_into : luge_trampoline_general_tail;
	island.trampolines[LUGE_TRAMPOLINE_TAIL_VARIES] = luge_trampoline_general_tail;
	island.trampolines[LUGE_TRAMPOLINE_HOOKED_CALL] = luge_trampoline_hooked_call;
	island.trampolines[LUGE_TRAMPOLINE_HOOKED_TAIL] = luge_trampoline_hooked_tail;
	island.trampolines[LUGE_TRAMPOLINE_COUNTED_CALL] =
		counts_are_shared ? luge_trampoline_shared_count : luge_trampoline_count;
	for (size_t id = LUGE_TRAMPOLINE_EVENT; id < LUGE_TRAMPOLINE_LIMIT; id++)
		island.trampolines[id] = luge_trampoline_event;
	luge_islands_init(&island);
}
