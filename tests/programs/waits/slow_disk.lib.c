/* Makes fsync() take 20 ms on any file system. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int fsync(int fd)
{
	(void)fd;
	return (int)syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0,
			    &(struct timespec){.tv_nsec = 20000000}, NULL);
}
