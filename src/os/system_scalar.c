#include <fcntl.h>
#include <sys/resource.h>

#include "os/system.h"

uint64_t luge_soft_limit(int resource)
{
	struct rlimit64 limit = {RLIM64_INFINITY, RLIM64_INFINITY};

	LUGE_SYSCALL(prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}

int luge_file_open(const char *path, int flags)
{
	return (int)LUGE_SYSCALL(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY,
				 S_IRUSR | S_IWUSR);
}

void luge_file_close(int fd)
{
	LUGE_SYSCALL(close, fd);
}
