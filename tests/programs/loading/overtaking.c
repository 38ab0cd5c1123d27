/* Has the agent scan while another thread's dlopen() has listed a plugin, but not relocated it. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "check.h"

/* For slow_binding.lib.c. */
atomic_bool is_binding, may_bind;

UNTRACED static void *load(void *path)
{
	return dlopen(path, RTLD_NOW);
}

int main(int argc, char **argv)
{
	void (*scan)(void) = (void (*)(void))dlsym(RTLD_NEXT, "__xray_init");
	pthread_t thread;
	void *plugin;

	CHECK(scan && !pthread_create(&thread, NULL, load, argv[argc - 1]));
	while (!is_binding)
		sched_yield();
	scan();
	may_bind = 1;
	CHECK(!pthread_join(thread, &plugin) && plugin);
	((void (*)(void))dlsym(plugin, "nap"))();
	puts("ok");
	return 0;
}
