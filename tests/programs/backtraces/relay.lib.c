/* Calls back through a static function. RELAY is its name, and FRAME_BYTES sets its frame's size.
 */
#include "check.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 16
#endif

static TRACED void hidden(void (*function)(void))
{
	volatile char frame[FRAME_BYTES];

	frame[0] = 0;
	function();
	frame[1] = frame[0];
}

TRACED void RELAY(void (*function)(void))
{
	hidden(function);
	KEEP();
}
