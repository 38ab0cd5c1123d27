#include "platform/system.h"

#include <errno.h>
#include <fcntl.h>

#include "platform/signals.h"

int luge_file_open(const char *path, int flags)
{
	return (int)LUGE_SYSCALL(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY,
				 S_IRUSR | S_IWUSR);
}

void luge_file_close(int fd)
{
	LUGE_SYSCALL(close, fd);
}

int luge_file_status(int fd, const char *path, struct stat *status)
{
	*status = (struct stat){0};
	return (int)LUGE_SYSCALL(newfstatat, fd, path, status, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
}

int luge_file_identify(int fd, const char *path, struct luge_file_identity *identity)
{
	struct stat status;
	int error = luge_file_status(fd, path, &status);

	*identity = (struct luge_file_identity){status.st_dev, status.st_ino};
	return error;
}

bool luge_file_is(int fd, const char *path, const struct luge_file_identity *identity)
{
	struct luge_file_identity found;

	return !luge_file_identify(fd, path, &found) && found.device == identity->device &&
	       found.inode == identity->inode;
}

ssize_t luge_file_read(const char *path, char *text, size_t capacity)
{
	int fd = luge_file_open(path, O_RDONLY);
	size_t length = 0;
	long got = fd;

	while (got >= 0 && length < capacity - 1) {
		got = LUGE_SYSCALL(read, fd, text + length, capacity - 1 - length);
		if (got <= 0)
			break;
		length += (size_t)got;
	}
	if (fd >= 0)
		luge_file_close(fd);
	text[length] = '\0';
	return got < 0 ? got : (ssize_t)length;
}

int luge_file_write(int fd, const void *data, size_t bytes, int64_t offset)
{
	/* A write at an offset is to the trace, whose size is checked against the limit first. */
	luge_signal_set pending = offset < 0 ? luge_signals_pending() : 0;

	for (size_t done = 0; done < bytes;) {
		const char *rest = (const char *)data + done;
		long wrote = offset < 0 ? LUGE_SYSCALL(write, fd, rest, bytes - done)
					: LUGE_SYSCALL(pwrite64, fd, rest, bytes - done,
						       offset + (int64_t)done);

		if (wrote <= 0) {
			luge_signals_consume_for((int)wrote, pending);
			return wrote ? (int)wrote : -EIO;
		}
		done += (size_t)wrote;
	}
	return 0;
}
