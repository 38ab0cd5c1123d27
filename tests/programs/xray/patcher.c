/* Uses XRay's patching API, from whichever runtime it is linked with. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "processes/scenario.h"
#include "xray/api.h"

void first_library_step(void), second_library_step(void);

LEAF(one)
LEAF(two)

TRACED static void jumper(void)
{
	two();
}

UNTRACED static void call_all(int times)
{
	repeat(one, times);
	repeat(two, times);
	repeat(first_library_step, times);
	repeat(second_library_step, times);
}

/* Prints what must not depend on the runtime. */
UNTRACED static void numbers(char **arguments)
{
	(void)arguments;
	printf("%zu %d %d %d\n", __xray_max_function_id(), id_of(one), id_of(two), id_of(jumper));
	printf("%d %d\n", !__xray_function_address(0), !__xray_function_address(1000));
	for (int object = 1; __xray_num_objects && object < (int)__xray_num_objects(); object++) {
		uintptr_t first = __xray_function_address(__xray_pack_id(1, object));

		printf("%d: %zu %d\n", object, __xray_max_function_id_in_object(object),
		       first == (uintptr_t)first_library_step);
	}
	CHECK(!fflush(stdout));
}

/* Each step makes ten times the calls of the last, so a count's digits say which were recorded. */
UNTRACED static void steps(char **arguments)
{
	(void)arguments;
	CHECK(__xray_unpatch() == SUCCESS && __xray_patch_function(id_of(one)) == SUCCESS);
	call_all(1);
	CHECK(__xray_patch() == SUCCESS && __xray_unpatch_function(id_of(one)) == SUCCESS);
	call_all(10);
	CHECK(__xray_unpatch_object(0) == SUCCESS);
	call_all(100);
	CHECK(__xray_unpatch() == SUCCESS);
	call_all(1000);
	CHECK(__xray_patch_object(0) == SUCCESS &&
	      __xray_patch_function_in_object(1, 1) == SUCCESS);
	call_all(10000);
	CHECK(__xray_patch_function(0) == FAILED && __xray_patch_function(1000) == FAILED);
	CHECK(__xray_patch_object(9) == FAILED && __xray_unpatch_object(-1) == FAILED);
}

TRACED static void quitter(void)
{
	one();
	CHECK(__xray_unpatch_function(id_of(quitter)) == SUCCESS);
	one();
	KEEP();
}

TRACED static void outer(void)
{
	jumper();
	CHECK(__xray_unpatch_function(id_of(two)) == SUCCESS);
	jumper();
	quitter();
	KEEP();
}

UNTRACED static void tree(char **arguments)
{
	(void)arguments;
	outer();
}

static atomic_bool is_over;

TRACED static void nest(void)
{
	jumper();
	one();
	KEEP();
}

UNTRACED static void *run_nests(void *unused)
{
	while (!is_over)
		nest();
	return unused;
}

UNTRACED static void flicker(char **arguments)
{
	int ids[] = {id_of(one), id_of(two), id_of(jumper), id_of(nest)};
	pthread_t threads[2];

	(void)arguments;
	for (int i = 0; i < 2; i++)
		CHECK(!pthread_create(&threads[i], NULL, run_nests, NULL));
	for (int i = 0; i < 400; i++) {
		CHECK(__xray_unpatch_function(ids[i % 4]) == SUCCESS && !usleep(20));
		CHECK(__xray_patch_function(ids[i % 4]) == SUCCESS);
	}
	is_over = 1;
	for (int i = 0; i < 2; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

UNTRACED static void *run_jumps(void *unused)
{
	while (!is_over) {
		jumper();
		one();
	}
	return unused;
}

/* Takes the target of a tail call away while the jump is under way. */
UNTRACED static void missed_jumps(char **arguments)
{
	int id = id_of(two);
	pthread_t thread;

	(void)arguments;
	CHECK(!pthread_create(&thread, NULL, run_jumps, NULL));
	for (int i = 0; i < 200; i++) {
		CHECK(__xray_unpatch_function(id) == SUCCESS && !usleep(50));
		CHECK(__xray_patch_function(id) == SUCCESS && !usleep(50));
	}
	is_over = 1;
	CHECK(!pthread_join(thread, NULL));
}

UNTRACED static void reload_while_off(char **paths)
{
	void *library = dlopen(paths[0], RTLD_NOW);

	CHECK(library && __xray_unpatch() == SUCCESS && !dlclose(library));
	library = dlopen(paths[0], RTLD_NOW);
	CHECK(library && __xray_patch() == SUCCESS);
	repeat((void (*)(void))dlsym(library, "library_step"), 3);
}

/* Each signal asks for the next, so the program gets its turn however long the handler takes. */
UNTRACED static void patch_on_signal(int signal)
{
	const struct itimerval soon = {.it_value.tv_usec = 400};

	(void)signal;
	__xray_patch();
	setitimer(ITIMER_REAL, &soon, NULL);
}

UNTRACED static void patch_during_dlclose(char **paths)
{
	CHECK(signal(SIGALRM, patch_on_signal) != SIG_ERR && !raise(SIGALRM));
	for (int i = 0; i < 600; i++)
		CHECK(!dlclose(dlopen(paths[0], RTLD_NOW)));
	one();
}

UNTRACED static void late(char **arguments)
{
	(void)arguments;
	call_all(1);
	CHECK(__xray_patch() == SUCCESS);
	call_all(10);
}

UNTRACED int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"numbers", numbers},
		{"steps", steps},
		{"tree", tree},
		{"flicker", flicker},
		{"late", late},
		{"missed_jumps", missed_jumps},
		{"reload_while_off", reload_while_off},
		{"patch_during_dlclose", patch_during_dlclose},
		{NULL, NULL},
	};

	CHECK(argc > 1);
	play(scenarios, argv);
}
