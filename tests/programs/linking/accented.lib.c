/* A function with the symbol that Rust gives mycrate::gödel. */
#include "check.h"

void accented(void) __asm__("_RNvC7mycrateu8gdel_5qa");

TRACED void accented(void)
{
	KEEP();
}

TRACED void run(void)
{
	accented();
	KEEP();
}
