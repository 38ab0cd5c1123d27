/* For programs whose argument names the function that main() calls. Link with -rdynamic. */
#pragma once

#include <dlfcn.h>

#include "check.h"

#define LEAF(name)             \
	TRACED void name(void) \
	{                      \
		KEEP();        \
	}

// NOLINTNEXTLINE(misc-definitions-in-headers): each program includes this once
int main(int argc, char **argv)
{
	void (*scenario)(void) = argc == 2 ? (void (*)(void))dlsym(RTLD_DEFAULT, argv[1]) : NULL;

	CHECK(scenario);
	scenario();
	puts("ok");
	return 0;
}
