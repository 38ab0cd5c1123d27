#include "lib/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

size_t luge_read_at(int fd, uint64_t offset, void *data, size_t bytes)
{
	size_t done = 0;

	while (done < bytes && offset <= (uint64_t)INT64_MAX - bytes) {
		ssize_t got = pread(fd, (char *)data + done, bytes - done, (off_t)(offset + done));

		if (got <= 0)
			break;
		done += (size_t)got;
	}
	return done;
}

struct luge_descriptor_link luge_descriptor_link(int fd)
{
	struct luge_descriptor_link link;

	snprintf(link.text, sizeof(link.text), "/proc/self/fd/%d", fd);
	return link;
}

uint64_t luge_descriptors_take_all(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return UINT64_MAX;
	return setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) < 0
		       ? limit.rlim_cur
		       : limit.rlim_max;
}

const char *luge_temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : P_tmpdir;
}

int luge_temporary_open(FILE **file)
{
	char path[PATH_MAX];
	int fd, error;

	if (snprintf(path, sizeof(path), "%s/luge-XXXXXX", luge_temporary_folder()) >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -errno;
	}
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	unlink(path);
	*file = fdopen(fd, "w+");
	if (*file)
		return 0;
	error = -errno;
	close(fd);
	return error;
}
