/* Loads two plugins that define the same functions, unloads the first, and only then calls. */
#include <dlfcn.h>

#include "check.h"

int main(int count, char **arguments)
{
	void *first = dlopen(arguments[1], RTLD_LAZY), *second = dlopen(arguments[2], RTLD_LAZY);
	int (*start)(int) = second ? dlsym(second, "start") : NULL;

	CHECK(count == 3 && first && start && !dlclose(first));
	CHECK(start(1) == 4);
	puts("ok");
	return 0;
}
