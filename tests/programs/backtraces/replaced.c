/*
 * Calls through a plugin and closes it. Then it runs a coroutine where the plugin was, with a guard
 * page in place of the ELF header.
 */
#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "check.h"

TRACED static void target(void)
{
	KEEP();
}

TRACED static void coroutine(void)
{
	target();
	KEEP();
}

int main(int argc, char **argv)
{
	void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
	size_t page = (size_t)getpagesize();
	static ucontext_t outside, inside;
	Dl_info where;
	char *guard;

	CHECK(plugin && dladdr(dlsym(plugin, "relay"), &where));
	((void (*)(void (*)(void)))dlsym(plugin, "relay"))(target);
	CHECK(!dlclose(plugin));

	guard = mmap(where.dli_fbase, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	CHECK(guard == where.dli_fbase && !mprotect(guard, page, PROT_NONE) &&
	      !getcontext(&inside));
	inside.uc_stack = (stack_t){.ss_sp = guard + page, .ss_size = 3 * page};
	inside.uc_link = &outside;
	makecontext(&inside, coroutine, 0);
	CHECK(!swapcontext(&outside, &inside));
	return 0;
}
