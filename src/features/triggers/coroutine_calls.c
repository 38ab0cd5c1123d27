#include "features/triggers/coroutine_calls.h"

#include <stdatomic.h>

#include "base/macros.h"

enum {
	SET_BITS = 11,
	WAYS = 8,
};

/* A key is a stack pointer, or one of these. The thread that makes it BUSY owns that call. */
#define FREE ((uintptr_t)0)
#define BUSY ((uintptr_t)1)

/* The keys lie apart, since every timed call reads them and few need the rest. */
static _Atomic uintptr_t keys[1 << SET_BITS][WAYS];
static struct luge_timed_call calls[1 << SET_BITS][WAYS];
static atomic_uint next_victim;

static bool claim(_Atomic uintptr_t *key, uintptr_t expected)
{
	/* Pairs with the release of the last owner. */
	return atomic_load_explicit(key, memory_order_relaxed) == expected &&
	       atomic_compare_exchange_strong_explicit(key, &expected, BUSY, memory_order_acquire,
						       memory_order_relaxed);
}

/* Returns WAYS if there is none. Victims take turns, so calls that never end give way too. */
static size_t claim_way(_Atomic uintptr_t *set)
{
	uintptr_t victim;
	size_t way;

	for (way = 0; way < WAYS; way++) {
		if (claim(&set[way], FREE))
			return way;
	}
	way = atomic_fetch_add_explicit(&next_victim, 1, memory_order_relaxed) % WAYS;
	victim = atomic_load_explicit(&set[way], memory_order_relaxed);
	return victim != BUSY && claim(&set[way], victim) ? way : WAYS;
}

void luge_coroutine_calls_put(const struct luge_timed_call *call)
{
	size_t set = (size_t)luge_hash(call->sp, SET_BITS);
	size_t way = claim_way(keys[set]);

	if (way == WAYS)
		return;
	luge_timed_call_copy(&calls[set][way], call);
	atomic_store_explicit(&keys[set][way], (uintptr_t)call->sp, memory_order_release);
}

bool luge_coroutine_calls_take(uintptr_t sp, struct luge_timed_call *call)
{
	size_t set = (size_t)luge_hash(sp, SET_BITS);

	for (size_t way = 0; way < WAYS; way++) {
		if (claim(&keys[set][way], sp)) {
			luge_timed_call_copy(call, &calls[set][way]);
			atomic_store_explicit(&keys[set][way], FREE, memory_order_release);
			return true;
		}
	}
	return false;
}
