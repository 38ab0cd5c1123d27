/* What the loader binds, and what the program sees of that. It is linked with two libraries. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "libcalls/libcalls.h"

void plugin_nap(void);
void *plugin_address_of_usleep(void);
int plugin_nap_and_compare(void *other);
double wait3(double a, long b, long c, long d, long e, long f, long g, long h, long i, long j);

TRACED static void pointers(void)
{
	void *volatile own = (void *)usleep;

	CHECK(own == plugin_address_of_usleep() && own == dlsym(RTLD_DEFAULT, "usleep"));
	CHECK(!usleep(0));
	plugin_nap();
	CHECK(plugin_nap_and_compare(own));
}

TRACED static void namesake(void)
{
	CHECK(wait3(0.5, 1, 2, 3, 4, 5, 6, 7, 8, 9) == 45.5);
	CHECK(!usleep(0));
}

TRACED static void interposed(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	_Atomic long *mallocs = dlsym(RTLD_DEFAULT, "interposed_mallocs");
	_Atomic long *locks = dlsym(RTLD_DEFAULT, "interposed_locks");
	long locks_before = *locks;

	for (int round = 0; round < 1000; round++) {
		void *volatile block = malloc(12345);

		free(block);
		CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
	}
	CHECK(*mallocs == 1000 && *locks - locks_before == 1000);
}

#ifdef __x86_64__
/* The oldest versions, whose condition variable is a pointer to one that they allocate. */
int old_wait(void **condition, pthread_mutex_t *mutex, const struct timespec *until);
__asm__(".symver old_wait, pthread_cond_timedwait@GLIBC_2.2.5");
#else
#define old_wait(condition, mutex, until) ((void)(condition), 0)
#endif

TRACED static void versions(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
	static const struct timespec past = {0};
	void *old_condition[8] = {NULL};

	CHECK(!pthread_mutex_lock(&mutex));
	for (int round = 0; round < 2; round++) {
		CHECK(old_wait(old_condition, &mutex, &past) == ETIMEDOUT);
		CHECK(pthread_cond_timedwait(&condition, &mutex, &past) == ETIMEDOUT);
	}
	CHECK((size_t)old_condition[0] > 4096 && !old_condition[1]);
}

SCENES(SCENE(pointers), SCENE(namesake), SCENE(interposed), SCENE(versions))
