/* Returns and jumps that 32-bit ARM makes conditional, and calls between ARM and Thumb code. */
#include "trees/scenario.h"

#ifndef THUMB
#define THUMB
#endif

static volatile int sink;

LEAF(leaf)

TRACED void returns_if(int condition)
{
	if (!condition)
		sink = sink * sink + sink / 3;
}

TRACED void pops_if(int condition)
{
	leaf();
	if (sink != condition) {
		leaf();
		leaf();
		KEEP();
	}
}

void jumps_if(int condition);

TRACED void conditions(void)
{
	for (volatile int i = 0; i < 2; i++) {
		returns_if(i);
		sink = 1;
		pops_if(i);
		jumps_if(i);
	}
}

UNTRACED THUMB static void thumb(void (*function)(void))
{
	function();
	KEEP();
}

TRACED void jumps_to_thumb(void)
{
	thumb(leaf);
}

TRACED void jumps_through(void (*argument)(void), void (*function)(void (*)(void)))
{
	function(argument);
}

UNTRACED THUMB void mixed(void)
{
	jumps_to_thumb();
	jumps_through(leaf, thumb);
	KEEP();
}
