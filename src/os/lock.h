/*
 * A sleeping lock, and waiting on a word. A holder keeps signals blocked, so no handler can meet a
 * lock that its own thread holds. A forked child zeroes every lock. Order, outermost first:
 *
 *   loader > registry > the loader's list > hot state > snapshot > a thread's drain >
 *   change log, clock jumps, spare extents > a feature's own lock, trace
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero is unlocked. */
struct luge_lock {
	_Atomic uint32_t state;
};

void luge_lock_acquire(struct luge_lock *lock);
bool luge_lock_try(struct luge_lock *lock);
void luge_lock_release(struct luge_lock *lock);

/*
 * Sleeps if the word, which another process may share, has this value. It may return early. A
 * timeout of 0 is none; it is under a second.
 */
void luge_shared_word_wait(_Atomic uint32_t *word, uint32_t value, long timeout_ns);
void luge_shared_word_wake(_Atomic uint32_t *word);
