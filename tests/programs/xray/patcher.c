/* Uses XRay's patching API, from whichever runtime it is linked with. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "processes/scenario.h"

enum {
	SUCCESS = 1,
	FAILED = 3,
};

int __xray_patch(void), __xray_unpatch(void);
int __xray_patch_function(int), __xray_unpatch_function(int);
size_t __xray_max_function_id(void);
uintptr_t __xray_function_address(int);
__attribute__((weak)) int __xray_patch_object(int), __xray_unpatch_object(int);
__attribute__((weak)) int __xray_patch_function_in_object(int, int), __xray_pack_id(int, int);
__attribute__((weak)) size_t __xray_num_objects(void), __xray_max_function_id_in_object(int);

void first_library_step(void), second_library_step(void);

LEAF(one)
LEAF(two)

TRACED static void jumper(void)
{
	two();
}

UNTRACED static int id_of(void (*function)(void))
{
	for (int id = 1; id <= (int)__xray_max_function_id(); id++) {
		if (__xray_function_address(id) == (uintptr_t)function)
			return id;
	}
	return 0;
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
		{"numbers", numbers}, {"steps", steps}, {"tree", tree},
		{"flicker", flicker}, {"late", late},   {NULL, NULL},
	};

	CHECK(argc > 1);
	play(scenarios, argv);
}
