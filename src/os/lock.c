#include "os/lock.h"

#include <linux/futex.h>
#include <time.h>

#include "os/syscall.h"

enum {
	FREE,
	HELD,
	WANTED, /* locked, and a thread may be waiting */
};

void luge_shared_word_wait(_Atomic uint32_t *word, uint32_t value, long timeout_ns)
{
	struct timespec timeout = {.tv_nsec = timeout_ns};

	LUGE_SYSCALL(futex, word, FUTEX_WAIT, value, timeout_ns ? &timeout : NULL);
}

void luge_shared_word_wake(_Atomic uint32_t *word)
{
	LUGE_SYSCALL(futex, word, FUTEX_WAKE, INT32_MAX);
}

bool luge_lock_try(struct luge_lock *lock)
{
	uint32_t expected = FREE;

	/* Pairs with the release in luge_lock_release(), as does the exchange below. */
	return atomic_compare_exchange_strong_explicit(&lock->state, &expected, HELD,
						       memory_order_acquire, memory_order_relaxed);
}

void luge_lock_acquire(struct luge_lock *lock)
{
	if (luge_lock_try(lock))
		return;
	while (atomic_exchange_explicit(&lock->state, WANTED, memory_order_acquire) != FREE)
		LUGE_SYSCALL(futex, &lock->state, FUTEX_WAIT_PRIVATE, WANTED);
}

void luge_lock_release(struct luge_lock *lock)
{
	if (atomic_exchange_explicit(&lock->state, FREE, memory_order_release) == WANTED)
		LUGE_SYSCALL(futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}
