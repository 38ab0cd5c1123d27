/* Runs a plugin. */
#include <dlfcn.h>

#include "check.h"

TRACED int main(int argc, char **argv)
{
	void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
	void (*run)(void);

	CHECK(plugin);
	run = (void (*)(void))dlsym(plugin, "run");
	CHECK(run);
	run();
	KEEP();
	return 0;
}
