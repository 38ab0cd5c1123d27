#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#include "base/macros.h"
#include "os/signals.h"

enum {
	/* Higher would only enlarge the descriptor table. */
	HIGHEST_FD = 1024,
	FD_HEADROOM = 24,
	ASIDE_DIVISOR = 32,
};

/* The first of the numbers that luge_file_move_high() prefers. */
static uint64_t high_floor(uint64_t limit)
{
	uint64_t ceiling = LUGE_MIN(limit, HIGHEST_FD);

	return ceiling - LUGE_MIN(ceiling / 4 + 1, FD_HEADROOM);
}

int luge_file_move_high(int fd)
{
	long moved = LUGE_SYSCALL(fcntl, fd, F_DUPFD_CLOEXEC,
				  high_floor(luge_soft_limit(RLIMIT_NOFILE)));

	if (moved < 0)
		return fd;
	luge_file_close(fd);
	return (int)moved;
}

int luge_file_move_aside(int fd, unsigned most)
{
	uint64_t limit = luge_soft_limit(RLIMIT_NOFILE), end = high_floor(limit);
	long moved = LUGE_SYSCALL(fcntl, fd, F_DUPFD_CLOEXEC,
				  end - LUGE_MIN(limit / ASIDE_DIVISOR, most));

	luge_file_close(fd);
	if (moved < 0 || (uint64_t)moved < end)
		return (int)moved;
	luge_file_close((int)moved);
	return -EMFILE;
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
	/*
	 * Only the trace is written at an offset, and its size is checked against RLIMIT_FSIZE
	 * first.
	 */
	luge_signal_set pending = offset < 0 ? luge_signals_pending() : 0;

	for (size_t done = 0; done < bytes;) {
		const char *rest = (const char *)data + done;
		long wrote = offset < 0 ? LUGE_SYSCALL(write, fd, rest, bytes - done)
					: LUGE_SYSCALL(pwrite64, fd, rest, bytes - done,
						       LUGE_ODD_64(offset + (int64_t)done));

		if (wrote <= 0) {
			luge_signals_consume_for((int)wrote, pending);
			return wrote ? (int)wrote : -EIO;
		}
		done += (size_t)wrote;
	}
	return 0;
}

ssize_t luge_file_read_at(int fd, void *data, size_t bytes, uint64_t offset)
{
	return LUGE_SYSCALL(pread64, fd, data, bytes, LUGE_ODD_64(offset));
}

int luge_file_allocate(int fd, uint64_t offset, uint64_t bytes)
{
	int error;

	do
		error = (int)LUGE_SYSCALL(fallocate, fd, 0, LUGE_EVEN_64(offset),
					  LUGE_EVEN_64(bytes));
	while (error == -EINTR);
	luge_signals_consume_for(error, 0);
	return error;
}

int luge_file_resize(int fd, uint64_t bytes)
{
	int error = (int)LUGE_SYSCALL(ftruncate, fd, LUGE_ODD_64(bytes));

	luge_signals_consume_for(error, 0);
	return error;
}

int luge_file_write_zeros(int fd, uint64_t start, uint64_t end)
{
	static const char zeros[4096];
	int error = 0;

	for (; start < end && !error; start += sizeof(zeros))
		error = luge_file_write(fd, zeros, (size_t)LUGE_MIN(sizeof(zeros), end - start),
					(int64_t)start);
	return error;
}

int luge_file_lock_byte(int fd, int command, int type, uint64_t offset)
{
	struct flock lock = {
		.l_type = (short)type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = 1};

	return (int)LUGE_SYSCALL(fcntl, fd, command, &lock);
}
