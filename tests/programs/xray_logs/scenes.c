/* Makes known calls for LLVM's runtime to log. The argument names the scene. */
#include <pthread.h>
#include <setjmp.h>
#include <string.h>
#include <sys/wait.h>

#include "check.h"

enum {
	THREADS = 3,
	ROUNDS = 400,
};

static jmp_buf landing;

TRACED static void leaf(void)
{
	KEEP();
}

TRACED static void branch(void)
{
	leaf();
	leaf();
	KEEP();
}

TRACED static void jumper(void)
{
	leaf();
}

TRACED static void *work(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		branch();
		jumper();
	}
	return unused;
}

TRACED static void threads(void)
{
	pthread_t ids[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&ids[i], NULL, work, NULL));
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(ids[i], NULL));
}

TRACED static void thrower(void)
{
	leaf();
	longjmp(landing, 1);
}

TRACED static void catcher(void)
{
	if (!setjmp(landing))
		thrower();
}

TRACED __attribute__((xray_always_instrument, xray_log_args(1))) void take(long number)
{
	__asm__ volatile("" : : "r"(number));
}

/* Not optimised: clang 14 can crash on an event, or keep data where the sled pushes. */
TRACED __attribute__((optnone)) static void announce(int is_typed)
{
	leaf();
#ifndef NO_TYPED_EVENT
	if (is_typed)
		__xray_typedevent(7, "typed payload", 13);
#endif
	if (!is_typed)
		__xray_customevent("custom payload", 14);
	for (int i = 0; i < 3; i++)
		leaf();
}

/* Each child inherits the records that its parent has not yet written. */
TRACED static void forks(void)
{
	for (int i = 0; i < 2; i++) {
		branch();
		if (!fork()) {
			jumper();
			KEEP();
			return;
		}
		CHECK(wait(NULL) > 0);
	}
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "threads"))
		threads();
	if (!strcmp(scene, "loop"))
		work(NULL);
	if (!strcmp(scene, "jump"))
		catcher();
	if (!strcmp(scene, "forks"))
		forks();
	if (!strcmp(scene, "custom") || !strcmp(scene, "typed"))
		announce(*scene == 't');
	for (long i = 0; i < 2 && !strcmp(scene, "arguments"); i++)
		take(4241 + i);
	return 0;
}
