/* Opens a library that only its own RUNPATH leads to. */
#include <dlfcn.h>

#include "check.h"

TRACED int run(int steps)
{
	void *library = dlopen("libinner.so", RTLD_NOW);
	int result;

	CHECK(library);
	result = ((int (*)(int))dlsym(library, "run"))(steps);
	CHECK(!dlclose(library));
	return result;
}
