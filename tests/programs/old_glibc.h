/* Comes before each test program that is built for an older glibc, and adds what that lacks. */
#pragma once

#ifndef __ASSEMBLER__

#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#endif

#if !__GLIBC_PREREQ(2, 34)
/* One call takes as little time as glibc's does, where the kernel has close_range(). */
__attribute__((unused, xray_never_instrument)) static inline void closefrom(int lowest)
{
	if (!syscall(436, lowest, ~0U, 0))
		return;
	for (int fd = lowest, end = getdtablesize(); fd < end; fd++)
		close(fd);
}

/* The agent has these two. */
__attribute__((weak)) pid_t _Fork(void);
__attribute__((weak)) int execveat(int folder, const char *path, char *const argv[],
				   char *const environment[], int flags);
#endif

#endif
