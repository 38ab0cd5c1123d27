/* Raw system calls. See machine.h for why the C library's wrappers will not do. */
#pragma once

#include <stddef.h>

#include "os/machine.h"

/* LUGE_SYSCALL(getpid, 0): a name and one to six arguments. Returns the result or -errno. */
#define LUGE_SYSCALL(name, ...) LUGE_SYSCALL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define LUGE_SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
	luge_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#define LUGE_MAX_ERRNO 4095

/* The result of mmap or mremap as an address, or NULL if it is an error. */
static inline void *luge_mapped_address(long result)
{
	return result < 0 && result >= -LUGE_MAX_ERRNO ? NULL : (void *)result;
}
