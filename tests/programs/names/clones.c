/* With other.c: static namesakes, and the symbols that compilers give to clones and parts. */
#include "check.h"

#ifndef TAG
#define TAG "1"
#endif

void other(void);

static volatile int sink;

TRACED static void rare(void) __asm__("work.cold.1");
TRACED static void rest(void) __asm__("work.part.0");
TRACED static void special(void) __asm__("work.constprop.0");
TRACED static void setup(void) __asm__("setup.llvm." TAG);

static void rare(void)
{
	sink += 1;
}

static void rest(void)
{
	usleep(1000);
	sink += 2;
}

TRACED void work(void)
{
	rare();
	rest();
	sink += 3;
}

static void special(void)
{
	work();
	sink += 4;
}

static void setup(void)
{
	sink += 5;
}

TRACED static void init(void)
{
	sink += 6;
}

int main(void)
{
	special();
	rest();
	setup();
	init();
	other();
	return 0;
}
