// Traced calls in a plugin's constructor (before dlopen returns) and destructor (in dlclose).
// lib: dlopen
// exit: 0
// calls: dctor_setup=10 dctor_ready=1 dctor_teardown=10
#include <dlfcn.h>
#include <string.h>

#include "check.h"

static const char *lib_path(void)
{
	static char path[4200];
	long len = readlink("/proc/self/exe", path, 4096);
	CHECK(len > 0);
	path[len] = 0;
	snprintf(strrchr(path, '/'), sizeof(path) - len, "/libdlopen_ctor.so");
	return path;
}

int main(void)
{
	static volatile long down;
	void *h = dlopen(lib_path(), RTLD_NOW);
	CHECK(h);
	long (*ready)(volatile long *) = dlsym(h, "dctor_ready");
	CHECK(ready && ready(&down) == 10);
	CHECK(!dlclose(h) && down == 10);
	puts("ok");
}
