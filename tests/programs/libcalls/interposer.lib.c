/* A library to preload, with no symbol versions. It counts the calls that reach it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

void *__libc_malloc(size_t bytes);
void __libc_free(void *block);

_Atomic long interposed_mallocs, interposed_locks;
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;

void *malloc(size_t bytes)
{
	interposed_mallocs += bytes == 12345;
	return __libc_malloc(bytes);
}

/* As allocators do, it makes a library call of its own with a lock held. */
void free(void *block)
{
	static const struct timespec past = {0};

	while (pthread_mutex_trylock(&heap_lock))
		;
	pthread_mutex_timedlock(&heap_lock, &past);
	__libc_free(block);
	pthread_mutex_unlock(&heap_lock);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	static int (*next)(pthread_mutex_t *);

	if (!next)
		next = dlsym(RTLD_NEXT, "pthread_mutex_lock");
	interposed_locks++;
	return next(mutex);
}
