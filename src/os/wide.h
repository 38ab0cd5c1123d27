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
