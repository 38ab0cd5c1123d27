/* Has no sleds, so the agent stays dormant until the plugin comes. */
#include <dlfcn.h>

#include "check.h"

void relay(void (*function)(void));

static void nothing(void)
{
}

static TRACED void load(void)
{
	void *plugin = dlopen("libfirst.so", RTLD_NOW);

	CHECK(plugin);
	((__typeof__(relay) *)dlsym(plugin, "first"))(nothing);
	KEEP();
}

int main(void)
{
	relay(load);
	return 0;
}
