/* The kernel's own clock_gettime(), found without the loader's help. */
#pragma once

#include <time.h>

typedef int luge_clock_function(clockid_t clock, struct timespec *time);

/* NULL where there is none, as under valgrind. */
luge_clock_function *luge_vdso_clock(void);
