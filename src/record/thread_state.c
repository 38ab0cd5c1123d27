#include "record/thread_state.h"

#include <string.h>

/* No variable is aligned more strictly. */
#define ALIGNMENT 16

/* The linker defines these around the section. */
extern LUGE_HIDDEN char shared_begin[] __asm__("__start_luge_per_thread");
extern LUGE_HIDDEN char shared_end[] __asm__("__stop_luge_per_thread");

size_t luge_thread_variables_bytes(void)
{
	return (uintptr_t)shared_end - (uintptr_t)shared_begin + ALIGNMENT;
}

void luge_thread_variables_place(void *room)
{
	uintptr_t distance = (uintptr_t)room - (uintptr_t)shared_begin;

	if (room)
		memset(room, 0, luge_thread_variables_bytes());
	luge_variables_distance = room ? (distance + ALIGNMENT - 1) & -(uintptr_t)ALIGNMENT : 0;
}
