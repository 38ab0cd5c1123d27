/* Unpatches functions, in the middle of their calls and across a fork. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "processes/scenario.h"

int __xray_patch_function(int), __xray_unpatch_function(int);
size_t __xray_max_function_id(void);
uintptr_t __xray_function_address(int);

LEAF(steady)
LEAF(hidden)

UNTRACED static void set_patched(void (*function)(void), int is_patched)
{
	for (int id = 1; id <= (int)__xray_max_function_id(); id++) {
		if (__xray_function_address(id) == (uintptr_t)function)
			CHECK((is_patched ? __xray_patch_function : __xray_unpatch_function)(id) ==
			      1);
	}
}

static int comes_back;

TRACED static void quitter(void)
{
	set_patched(quitter, 0);
	if (comes_back)
		set_patched(quitter, 1);
	KEEP();
}

__attribute__((weak)) TRACED void unused(void)
{
	KEEP();
}

TRACED static void outer(void)
{
	steady();
	quitter();
	quitter();
	usleep(10000);
	set_patched(quitter, 1);
	steady();
	KEEP();
}

UNTRACED static void once(char **arguments)
{
	(void)arguments;
	set_patched(hidden, 0);
	hidden();
	outer();
}

UNTRACED static void blink(char **arguments)
{
	(void)arguments;
	comes_back = 1;
	quitter();
}

UNTRACED static void forked(char **arguments)
{
	pid_t child;

	once(arguments);
	child = fork();
	if (!child) {
		steady();
		_exit(0);
	}
	await_success(child);
}

UNTRACED static void *run_briefly(void *result)
{
	steady();
	quitter();
	set_patched(quitter, 1);
	return result;
}

UNTRACED static void threads(char **arguments)
{
	pthread_t thread;

	for (int left = atoi(arguments[0]); left; left--)
		CHECK(!pthread_create(&thread, NULL, run_briefly, NULL) &&
		      !pthread_join(thread, NULL));
}

UNTRACED int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {{"once", once},
						    {"blink", blink},
						    {"forked", forked},
						    {"threads", threads},
						    {NULL, NULL}};

	CHECK(argc > 1);
	play(scenarios, argv);
}
