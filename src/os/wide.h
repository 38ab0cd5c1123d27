/*
 * Compiling a loop twice: for the baseline, and for the wider vectors that the machine names in
 * LUGE_WIDE_TARGET. The choice is made at run time, without the loader's help.
 */
#pragma once

#include "os/machine.h"

#ifdef LUGE_WIDE_TARGET
#define LUGE_WIDE __attribute__((target(LUGE_WIDE_TARGET)))
#define LUGE_HAS_WIDE() (__builtin_cpu_init(), __builtin_cpu_supports(LUGE_WIDE_TARGET))
#else
#define LUGE_WIDE
#define LUGE_HAS_WIDE() 0
#endif

/* Picks lanes of two integer vectors by number, into a third of their type. */
#ifdef __clang__
#define LUGE_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define LUGE_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (__typeof__(a)){__VA_ARGS__})
#endif

/* Loads a vector from any address. Before version 12, gcc's memcpy() takes it through the stack. */
#define LUGE_LOAD(vector, address)                                                       \
	do {                                                                             \
		typedef __typeof__(vector) __attribute__((aligned(1), may_alias)) loose; \
		(vector) = *(const loose *)(const void *)(address);                      \
	} while (0)
