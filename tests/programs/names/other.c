/* See clones.c. */
#include "check.h"

static volatile int sink;

TRACED static void setup(void) __asm__("setup.llvm.99");
TRACED static void init(void) __asm__("init.isra.0");

static void setup(void)
{
	sink += 7;
}

static void init(void)
{
	sink += 8;
}

TRACED void other(void)
{
	for (int i = 0; i < 3; i++) {
		setup();
		init();
	}
	sink += 9;
}
