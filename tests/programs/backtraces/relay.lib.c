/* Calls back through a static function. RELAY is its name, and FRAME_BYTES its frame's size. */
#include "check.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 16
#endif

static TRACED void hidden(void (*function)(void))
{
	char frame[FRAME_BYTES];

	function();
	__asm__ volatile("" : : "r"(frame) : "memory");
}

TRACED void RELAY(void (*function)(void))
{
	hidden(function);
	KEEP();
}
