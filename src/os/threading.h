/* Whether the process has ever had a second thread. It takes no system call. */
#pragma once

#include <pthread.h>

#include "base/macros.h"
#include "os/machine.h"

/* From glibc 2.32. */
LUGE_IF_PRESENT char __libc_single_threaded;

/* Older versions set a word in the descriptors of a new thread and of the one that creates it. */
static inline bool luge_is_single_threaded(void)
{
	if (&__libc_single_threaded)
		return __libc_single_threaded;
	return !*(const int *)(pthread_self() + LUGE_MULTIPLE_THREADS_OFFSET);
}
