/* The processor's cycle counter. Each architecture implements this in ARCH.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* If this is false, LUGE_CLOCK=cycles gives the monotonic clock too. */
extern const bool luge_counter_exists;

/* Whether it ticks at one rate, in step on every core, through sleep states. */
bool luge_counter_is_steady(void);

/* The name of clock_gettime() in this architecture's vDSO. */
extern const char luge_vdso_clock_name[];
