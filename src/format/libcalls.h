/*
 * A library call is recorded as any call is, under one of the highest function ids. Those belong to
 * no module, and mean the same in every trace. Its captures say what it was about, and its result.
 */
#pragma once

#include "format/slot.h"

#define LUGE_FIRST_LIBCALL (LUGE_FUNCTION_ID_LIMIT - 1024)

/* What a library call's argument captures are. */
enum luge_libcall_subject {
	LUGE_SUBJECT_NONE,
	LUGE_SUBJECT_DESCRIPTOR,
	/*
	 * The lock's address, and then the id of the thread that held it, or 0. Such a call is
	 * recorded only if the lock was not free.
	 */
	LUGE_SUBJECT_MUTEX,
	LUGE_SUBJECT_READ_LOCK,
	LUGE_SUBJECT_WRITE_LOCK,
	/* The address of one of these. */
	LUGE_SUBJECT_CONDITION,
	LUGE_SUBJECT_BARRIER,
	LUGE_SUBJECT_SEMAPHORE,
	LUGE_SUBJECT_FUTEX, /* syscall() is recorded only for a futex operation that can wait */
	LUGE_SUBJECT_ADDRESS,
	LUGE_SUBJECT_THREAD, /* a pthread_t */
	LUGE_SUBJECT_PROCESS,
	LUGE_SUBJECT_SIZE,
};

/* What the function returns. All but an address are captured as signed 64-bit numbers. */
enum luge_libcall_result {
	LUGE_RESULT_NONE,
	/* These two give -1 and set errno on failure. That is captured as errno's negation. */
	LUGE_RESULT_INT,
	LUGE_RESULT_LONG,
	LUGE_RESULT_ERROR,  /* 0, or an errno value, which is captured as its negation */
	LUGE_RESULT_NUMBER, /* any other int */
	LUGE_RESULT_ADDRESS,
};

struct luge_libcall {
	const char *name;
	bool blocks;     /* it is one of those that LUGE_LIBCALLS=blocking names */
	uint8_t subject; /* enum luge_libcall_subject */
	uint8_t result;  /* enum luge_libcall_result */
};

/* A function's id is LUGE_FIRST_LIBCALL plus its index. */
enum luge_libcall_index {
#define LIBCALL(name, blocks, subject, result) LUGE_LIBCALL_##name,
#include "format/libcalls.def"
#undef LIBCALL
	LUGE_LIBCALL_COUNT,
};

extern const struct luge_libcall luge_libcalls[LUGE_LIBCALL_COUNT];

/* Returns NULL for any other function id. */
static inline const struct luge_libcall *luge_libcall_of(uint32_t function)
{
	uint32_t index = function - LUGE_FIRST_LIBCALL;

	return index < LUGE_LIBCALL_COUNT ? &luge_libcalls[index] : NULL;
}

static inline bool luge_is_blocking_libcall(uint32_t function)
{
	return luge_libcall_of(function) && luge_libcall_of(function)->blocks;
}

static inline bool luge_libcall_takes_lock(const struct luge_libcall *libcall)
{
	return libcall->subject >= LUGE_SUBJECT_MUTEX &&
	       libcall->subject <= LUGE_SUBJECT_WRITE_LOCK;
}
