/* What every test program uses. A program prints "ok" when its own computation was right. */
#pragma once

#include <stdio.h>
#include <unistd.h>

#ifdef __cplusplus
#define TRACED extern "C" __attribute__((noinline))
#else
#define TRACED __attribute__((noinline))
#endif
#ifdef __clang__
#define UNTRACED __attribute__((noinline, xray_never_instrument))
#else
#define UNTRACED __attribute__((noipa, no_instrument_function))
#endif

/* After a call, keeps it from becoming a tail call. In a body, keeps the body from vanishing. */
#define KEEP() __asm__ volatile("" ::: "memory")

#define CHECK(condition)                                                                \
	do {                                                                            \
		if (!(condition)) {                                                     \
			dprintf(2, "FAIL %s:%d: %s\n", __FILE__, __LINE__, #condition); \
			_exit(1);                                                       \
		}                                                                       \
	} while (0)
