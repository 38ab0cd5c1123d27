/* Free and held locks of every kind. It prints what the trace must have of its main thread. */
#include <errno.h>
#include <stdatomic.h>
#include <threads.h>

#include "libcalls/libcalls.h"

struct hold {
	int (*lock)(void *lock);
	int (*unlock)(void *lock); /* NULL to die with it */
	void *object;
	pid_t waiter;
	atomic_int holder;
	atomic_bool is_awaited;
	pthread_t thread;
};

static const struct timespec past = {0};

/* Takes the lock, and lets it go once the main thread sleeps for it. */
UNTRACED static void *keep(void *context)
{
	struct hold *hold = context;

	CHECK(!hold->lock(hold->object));
	hold->holder = gettid();
	while (!hold->is_awaited)
		sched_yield();
	await_sleep(hold->waiter);
	CHECK(!hold->unlock || !hold->unlock(hold->object));
	return NULL;
}

UNTRACED static void begin(struct hold *hold, void *lock, void *unlock, void *object)
{
	*hold = (struct hold){.lock = lock, .unlock = unlock, .object = object, .waiter = gettid()};
	CHECK(!pthread_create(&hold->thread, NULL, keep, hold));
	while (!hold->holder)
		sched_yield();
}

UNTRACED static void end(struct hold *hold)
{
	while (pthread_tryjoin_np(hold->thread, NULL))
		sched_yield();
}

UNTRACED static void make(pthread_mutex_t *mutex, int type, int robustness, int protocol)
{
	pthread_mutexattr_t kind;

	CHECK(!pthread_mutexattr_init(&kind) && !pthread_mutexattr_settype(&kind, type));
	CHECK(!pthread_mutexattr_setrobust(&kind, robustness));
	CHECK(!pthread_mutexattr_setprotocol(&kind, protocol) && !pthread_mutex_init(mutex, &kind));
}

TRACED static void contend(pthread_mutex_t *mutex)
{
	struct hold hold;

	for (int round = 0; round < 3; round++) {
		CHECK(!pthread_mutex_lock(mutex) && mutex->__data.__owner == gettid());
		CHECK(!pthread_mutex_unlock(mutex));
		CHECK(!pthread_mutex_timedlock(mutex, &past) && !pthread_mutex_unlock(mutex));
	}
	begin(&hold, pthread_mutex_trylock, pthread_mutex_unlock, mutex);
	CHECK(pthread_mutex_timedlock(mutex, &past) == ETIMEDOUT);
	EXPECT("pthread_mutex_timedlock %ld %d = %d", ADDRESS(mutex), hold.holder, -ETIMEDOUT);
	hold.is_awaited = true;
	CHECK(!pthread_mutex_lock(mutex) && !pthread_mutex_unlock(mutex));
	EXPECT("pthread_mutex_lock %ld %d = 0", ADDRESS(mutex), hold.holder);
	end(&hold);
}

TRACED static void mutexes(void)
{
	pthread_mutex_t mutex;
	struct hold hold;
	mtx_t standard;

	make(&mutex, PTHREAD_MUTEX_DEFAULT, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
	contend(&mutex);
	contend(&mutex); /* now among threads */
#if __GLIBC_PREREQ(2, 30)
	CHECK(pthread_mutex_clocklock(&mutex, CLOCK_THREAD_CPUTIME_ID, &past) == EINVAL);
#endif
	CHECK(!pthread_mutex_destroy(&mutex) && pthread_mutex_lock(&mutex) == EINVAL);

	make(&mutex, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
	CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_lock(&mutex));
	CHECK(!pthread_mutex_timedlock(&mutex, &past));
	for (int level = 0; level < 3; level++)
		CHECK(!pthread_mutex_unlock(&mutex));
	contend(&mutex);

	make(&mutex, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
	contend(&mutex);
	CHECK(!pthread_mutex_lock(&mutex) && pthread_mutex_lock(&mutex) == EDEADLK);
	EXPECT("pthread_mutex_lock %ld %d = %d", ADDRESS(&mutex), gettid(), -EDEADLK);

	CHECK(!mtx_init(&standard, mtx_plain));
	CHECK(!mtx_lock(&standard) && !mtx_unlock(&standard));
	CHECK(!mtx_lock(&standard) && !mtx_unlock(&standard));
	begin(&hold, mtx_trylock, mtx_unlock, &standard);
	hold.is_awaited = true;
	CHECK(!mtx_lock(&standard));
	EXPECT("mtx_lock %ld %d = 0", ADDRESS(&standard), hold.holder);
	end(&hold);
}

TRACED static void robust(void)
{
	pthread_mutex_t mutex;
	struct hold hold;

	make(&mutex, PTHREAD_MUTEX_DEFAULT, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_INHERIT);
	contend(&mutex);
	make(&mutex, PTHREAD_MUTEX_DEFAULT, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
	contend(&mutex);
	begin(&hold, pthread_mutex_trylock, NULL, &mutex);
	hold.is_awaited = true;
	CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD);
	EXPECT("pthread_mutex_lock %ld %d = %d", ADDRESS(&mutex), hold.holder, -EOWNERDEAD);
	end(&hold);
	CHECK(!pthread_mutex_consistent(&mutex) && !pthread_mutex_unlock(&mutex));

	/* This holder is dead before the call, which so has nothing to wait for. */
	begin(&hold, pthread_mutex_trylock, NULL, &mutex);
	hold.is_awaited = true;
	CHECK(!pthread_join(hold.thread, NULL));
	EXPECT("pthread_join %ld = 0", ADDRESS(hold.thread));
	CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD && !pthread_mutex_unlock(&mutex));
	CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
	CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
}

TRACED static void rwlocks(void)
{
	static const struct timespec invalid = {.tv_nsec = -1};
	pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
	struct hold hold;

	for (int round = 0; round < 2; round++) {
		CHECK(!pthread_rwlock_wrlock(&lock) && !pthread_rwlock_unlock(&lock));
		CHECK(!pthread_rwlock_rdlock(&lock) && !pthread_rwlock_timedrdlock(&lock, &past));
		CHECK(!pthread_rwlock_unlock(&lock) && !pthread_rwlock_unlock(&lock));
		CHECK(!pthread_rwlock_timedwrlock(&lock, &past) && !pthread_rwlock_unlock(&lock));
	}
	CHECK(pthread_rwlock_timedwrlock(&lock, &invalid) == EINVAL);

	begin(&hold, pthread_rwlock_trywrlock, pthread_rwlock_unlock, &lock);
	CHECK(pthread_rwlock_timedrdlock(&lock, &past) == ETIMEDOUT);
	EXPECT("pthread_rwlock_timedrdlock %ld %d = %d", ADDRESS(&lock), hold.holder, -ETIMEDOUT);
	hold.is_awaited = true;
	CHECK(!pthread_rwlock_rdlock(&lock) && !pthread_rwlock_unlock(&lock));
	EXPECT("pthread_rwlock_rdlock %ld %d = 0", ADDRESS(&lock), hold.holder);
	end(&hold);

	/* Readers have no names. */
	begin(&hold, pthread_rwlock_tryrdlock, pthread_rwlock_unlock, &lock);
	CHECK(!pthread_rwlock_rdlock(&lock) && !pthread_rwlock_unlock(&lock));
	CHECK(pthread_rwlock_timedwrlock(&lock, &past) == ETIMEDOUT);
	EXPECT("pthread_rwlock_timedwrlock %ld = %d", ADDRESS(&lock), -ETIMEDOUT);
	hold.is_awaited = true;
	CHECK(!pthread_rwlock_wrlock(&lock));
	EXPECT("pthread_rwlock_wrlock %ld = 0", ADDRESS(&lock));
	end(&hold);
}

static pthread_mutex_t shared = PTHREAD_MUTEX_INITIALIZER;
static long total;

TRACED static int take(void)
{
	return pthread_mutex_lock(&shared);
}

TRACED static void *count(void *nothing)
{
	for (int round = 0; round < 20000; round++) {
		CHECK(!take());
		total++;
		CHECK(!pthread_mutex_unlock(&shared));
	}
	return nothing;
}

TRACED static void crowd(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		CHECK(!pthread_create(&threads[i], NULL, count, NULL));
	for (int i = 0; i < 3; i++)
		CHECK(!pthread_join(threads[i], NULL));
	CHECK(total == 60000);
}

SCENES(SCENE(mutexes), SCENE(robust), SCENE(rwlocks), SCENE(crowd))
