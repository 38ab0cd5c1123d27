/*
 * Telling a lock call that will wait from one that will not, by glibc's own layout of locks. That
 * cannot change, since old programs and other processes share it. The assembler includes this file
 * for its constants.
 */
#pragma once

/* The offsets of a mutex's __lock and __kind. */
#define LUGE_MUTEX_WORD 0
#define LUGE_MUTEX_KIND 16

/* The bits of that kind. */
#define LUGE_MUTEX_KIND_TYPE 3
#define LUGE_MUTEX_KIND_ROBUST 16
#define LUGE_MUTEX_KIND_INHERITING 32
#define LUGE_MUTEX_KIND_PROTECTING 64
#define LUGE_MUTEX_KIND_SHARED 128
/* A robust mutex's trylock can report a death, and a priority's can change the scheduling. */
#define LUGE_MUTEX_KINDS_NOT_TRIED \
	(LUGE_MUTEX_KIND_ROBUST | LUGE_MUTEX_KIND_INHERITING | LUGE_MUTEX_KIND_PROTECTING)

#ifndef __ASSEMBLER__

#include "base/macros.h"
#include "format/libcalls.h"

enum luge_lock_state {
	LUGE_LOCK_TAKEN, /* for the caller, whose call has thereby succeeded */
	LUGE_LOCK_FREE,  /* the call is yet to be made, and is not expected to wait */
	LUGE_LOCK_HELD,
};

/* The C library's own pthread_mutex_lock(). */
extern LUGE_HIDDEN const void *luge_libc_mutex_lock;
/* For assembly: a byte that is 0 unless the process is known to have one thread. */
extern LUGE_HIDDEN const char *luge_single_threaded_flag;

void luge_libcall_locks_init(void);

/*
 * For a function that takes a lock, whose slot has `target`. It takes a free lock only where that
 * is just what the target would do. Otherwise it only looks, and the lock may be taken before the
 * call is made. For a lock that is held, *holder is a thread's id, or 0 if that is not known.
 */
enum luge_lock_state luge_libcall_try_lock(enum luge_libcall_index function, const void *target,
					   void *lock, uint32_t *holder);

#endif
