// dlopen by bare name (the caller's DT_RUNPATH) and by $ORIGIN. glibc identifies the
// caller by return address, so a dlopen wrapper in another object breaks both.
// flags: -Wl,--enable-new-dtags
// lib: dlopen
// exit: 0
// calls: runpath_twice=200
#include <dlfcn.h>

#include "check.h"

static void use(const char *name)
{
	void *h = dlopen(name, RTLD_NOW);
	if (!h)
		fprintf(stderr, "%s\n", dlerror());
	CHECK(h);
	long (*twice)(long) = dlsym(h, "runpath_twice");
	for (long i = 0; i < 100; i++)
		CHECK(twice && twice(i) == 2 * i);
	CHECK(!dlclose(h));
}

int main(void)
{
	CHECK(!chdir("/"));
	use("libdlopen_runpath.so");
	use("$ORIGIN/libdlopen_runpath.so");
	puts("ok");
}
