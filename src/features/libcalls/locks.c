#include "features/libcalls/locks.h"

#include <linux/futex.h>
#include <pthread.h>

#include "os/libc.h"
#include "os/task.h"
#include "os/threading.h"

/* Other threads change these fields, and a stale value costs at most a call's record. */
#define PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

_Static_assert(offsetof(pthread_mutex_t, __data.__lock) == LUGE_MUTEX_WORD &&
		       offsetof(pthread_mutex_t, __data.__kind) == LUGE_MUTEX_KIND,
	       "for assembly");

enum {
	/* In a mutex's __lock, if it protects priority. The ceiling is above them. */
	PROTECTED_STATE = (1 << 19) - 1,
	/* In a read-write lock's __readers. The number of readers is above them. */
	WRITE_PHASE = 1,
	WRITE_LOCKED = 2,
	READER_SHIFT = 3,
};

/*
 * The C library's definitions of the functions that have a trylock. Those with a time limit have
 * none, since they may refuse a bad limit even when the lock is free.
 */
static const void *triable[LUGE_LIBCALL_COUNT];
const void *luge_libc_mutex_lock;
const char *luge_single_threaded_flag;

void luge_libcall_locks_init(void)
{
	static const enum luge_libcall_index functions[] = {
		LUGE_LIBCALL_pthread_mutex_lock,
		LUGE_LIBCALL_mtx_lock,
		LUGE_LIBCALL_pthread_rwlock_rdlock,
		LUGE_LIBCALL_pthread_rwlock_wrlock,
	};
	static const char never = 0;

	luge_single_threaded_flag = &__libc_single_threaded ? &__libc_single_threaded : &never;
	for (size_t i = 0; i < LUGE_COUNT_OF(functions); i++)
		triable[functions[i]] = luge_libc_function(luge_libcalls[functions[i]].name);
	luge_libc_mutex_lock = triable[LUGE_LIBCALL_pthread_mutex_lock];
}

static enum luge_lock_state peek_at_mutex(pthread_mutex_t *mutex, int kind, uint32_t *holder)
{
	uint32_t word = (uint32_t)PEEK(mutex->__data.__lock);

	/* These two kinds have the holder's id in the word, and the kernel clears a dead one's. */
	if (kind & (LUGE_MUTEX_KIND_ROBUST | LUGE_MUTEX_KIND_INHERITING)) {
		*holder = word &= FUTEX_TID_MASK;
	} else {
		*holder = (uint32_t)PEEK(mutex->__data.__owner);
		word &= kind & LUGE_MUTEX_KIND_PROTECTING ? PROTECTED_STATE : UINT32_MAX;
	}
	if (!word || ((kind & LUGE_MUTEX_KIND_TYPE) == PTHREAD_MUTEX_RECURSIVE &&
		      *holder == luge_task_libc_id()))
		return LUGE_LOCK_FREE;
	return LUGE_LOCK_HELD;
}

/* With one thread, the call is quicker than a trylock, and a look is as sure. */
static enum luge_lock_state try_mutex(pthread_mutex_t *mutex, bool may_try, uint32_t *holder)
{
	int kind = PEEK(mutex->__data.__kind);

	if (!may_try || kind & LUGE_MUTEX_KINDS_NOT_TRIED ||
	    (luge_is_single_threaded() && !(kind & LUGE_MUTEX_KIND_SHARED)))
		return peek_at_mutex(mutex, kind, holder);
	if (!pthread_mutex_trylock(mutex))
		return LUGE_LOCK_TAKEN;
	*holder = (uint32_t)PEEK(mutex->__data.__owner);
	return LUGE_LOCK_HELD;
}

static bool looks_free(pthread_rwlock_t *lock, bool writes)
{
	unsigned state = PEEK(lock->__data.__readers);

	if (!(state & WRITE_LOCKED))
		return !writes || !(state >> READER_SHIFT);
	/* A writer that is still waiting for readers keeps out only those that must prefer it. */
	return !writes && !(state & WRITE_PHASE) &&
	       lock->__data.__flags != PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
}

static enum luge_lock_state try_rwlock(pthread_rwlock_t *lock, bool writes, bool may_try,
				       uint32_t *holder)
{
	if (!may_try && looks_free(lock, writes))
		return LUGE_LOCK_FREE;
	if (may_try && !(writes ? pthread_rwlock_trywrlock(lock) : pthread_rwlock_tryrdlock(lock)))
		return LUGE_LOCK_TAKEN;
	*holder = (uint32_t)PEEK(lock->__data.__cur_writer);
	return LUGE_LOCK_HELD;
}

enum luge_lock_state luge_libcall_try_lock(enum luge_libcall_index function, const void *target,
					   void *lock, uint32_t *holder)
{
	unsigned subject = luge_libcalls[function].subject;
	/* An interposer must see its call, and an unbound slot must come to be bound. */
	bool may_try = target == triable[function];

	if (subject == LUGE_SUBJECT_MUTEX)
		return try_mutex(lock, may_try, holder);
	return try_rwlock(lock, subject == LUGE_SUBJECT_WRITE_LOCK, may_try, holder);
}
