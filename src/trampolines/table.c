#include "trampolines/table.h"

#include "clock/clock.h"
#include "patch/island.h"
#include "trampolines/trampolines.h"

void luge_routes_init(bool counts_are_shared)
{
	bool fast = luge_clock_source() == LUGE_CLOCK_CYCLES && luge_has_fast_trampolines();
	struct luge_island island = {0};

	island.routes[LUGE_ROUTE_CALL] = fast ? luge_trampoline_call : luge_trampoline_general_call;
	island.routes[LUGE_ROUTE_TAIL_OUT] =
		fast ? luge_trampoline_tail_out : luge_trampoline_general_tail;
	island.routes[LUGE_ROUTE_TAIL_INTO] =
		fast ? luge_trampoline_tail_into : luge_trampoline_general_tail;
	island.routes[LUGE_ROUTE_TAIL_VARIES] = luge_trampoline_general_tail;
	island.routes[LUGE_ROUTE_DETAILED_CALL] = luge_trampoline_detailed_call;
	island.routes[LUGE_ROUTE_DETAILED_TAIL] = luge_trampoline_detailed_tail;
	island.routes[LUGE_ROUTE_COUNTED_CALL] =
		counts_are_shared ? luge_trampoline_shared_count : luge_trampoline_count;
	for (size_t route = LUGE_ROUTE_EVENT; route < LUGE_ROUTE_LIMIT; route++)
		island.routes[route] = luge_trampoline_event;
	luge_islands_init(&island);
}
