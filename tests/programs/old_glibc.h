/* Comes before each test program that is built for an older glibc, and adds what that lacks. */
#pragma once

#ifndef __ASSEMBLER__

#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#endif

#if !__GLIBC_PREREQ(2, 34)
#define closefrom(lowest)                                                   \
	for (int fd_ = (lowest), end_ = getdtablesize(); fd_ < end_; fd_++) \
	close(fd_)

/* The agent has these two. */
__attribute__((weak)) pid_t _Fork(void);
__attribute__((weak)) int execveat(int folder, const char *path, char *const argv[],
				   char *const environment[], int flags);
#endif

#endif
