/* Telling a lock call that will wait from one that will not, by glibc's own layout of locks. */
#pragma once

#include "format/libcalls.h"

enum luge_lock_state {
	LUGE_LOCK_TAKEN, /* for the caller, whose call has thereby succeeded */
	LUGE_LOCK_FREE,  /* the call is yet to be made, and is not expected to wait */
	LUGE_LOCK_HELD,
};

void luge_libcall_locks_init(void);

/*
 * For a function that takes a lock, whose slot has `target`. It takes a free lock only where that
 * is just what the target would do. Otherwise it only looks, and the lock may be taken before the
 * call is made. For a lock that is held, *holder is a thread's id, or 0 if that is not known.
 */
enum luge_lock_state luge_libcall_try_lock(enum luge_libcall_index function, const void *target,
					   void *lock, uint32_t *holder);
