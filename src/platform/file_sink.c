#include "platform/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "options/output_path.h"
#include "platform/memory.h"
#include "platform/signals.h"

enum {
	/* Higher would only enlarge the descriptor table. */
	HIGHEST_FD = 1024,
	FD_HEADROOM = 24,
	MAX_NUMBERED_NAMES = 1000000,
};

static struct luge_file_sink *file_of(struct luge_sink *sink)
{
	return LUGE_CONTAINER_OF(sink, struct luge_file_sink, sink);
}

static uint64_t soft_limit(int resource)
{
	struct rlimit64 limit = {RLIM64_INFINITY, RLIM64_INFINITY};

	LUGE_SYSCALL(prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur;
}

/* Out of the way of a program that counts on getting the lowest free number. */
static int move_high(int fd)
{
	uint64_t limit = soft_limit(RLIMIT_NOFILE);
	uint64_t ceiling = LUGE_MIN(limit, HIGHEST_FD);
	long moved = LUGE_SYSCALL(fcntl, fd, F_DUPFD_CLOEXEC,
				  ceiling - LUGE_MIN(ceiling / 4 + 1, FD_HEADROOM));

	if (moved < 0)
		return fd;
	luge_file_close(fd);
	return (int)moved;
}

static int ensure_open(struct luge_file_sink *file)
{
	int fd;

	if (luge_file_is(file->fd, "", &file->identity))
		return 0;
	fd = luge_file_open(file->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return fd;
	if (!luge_file_is(fd, "", &file->identity)) {
		luge_file_close(fd);
		return -ESTALE;
	}
	file->fd = move_high(fd);
	return 0;
}

/* Checks that the descriptor is still the trace's, and that the file may grow this far. */
static int prepare(struct luge_file_sink *file, uint64_t end)
{
	int error = ensure_open(file);

	file->sink.failure = error ? LUGE_STOP_REOPEN : LUGE_STOP_WRITE;
	if (!error && end > soft_limit(RLIMIT_FSIZE)) {
		file->sink.failure = LUGE_STOP_FILE_SIZE_LIMIT;
		return -EFBIG;
	}
	return error;
}

static int write_file(struct luge_sink *sink, uint64_t offset, const void *data, size_t bytes)
{
	struct luge_file_sink *file = file_of(sink);
	int error = prepare(file, offset + bytes);

	return error ? error : luge_file_write(file->fd, data, bytes, (int64_t)offset);
}

static int write_zeros(int fd, uint64_t offset, size_t bytes)
{
	static const char zeros[4096];
	int error = 0;

	for (size_t done = 0; done < bytes && !error; done += sizeof(zeros))
		error = luge_file_write(fd, zeros, LUGE_MIN(sizeof(zeros), bytes - done),
					(int64_t)(offset + done));
	return error;
}

/* A store to a hole raises SIGBUS when the disk is full. */
static int reserve(int fd, uint64_t offset, size_t bytes)
{
	int error;

	do
		error = (int)LUGE_SYSCALL(fallocate, fd, 0, offset, bytes);
	while (error == -EINTR);
	luge_signals_consume_for(error, 0);
	return error == -EOPNOTSUPP || error == -ENOSYS ? write_zeros(fd, offset, bytes) : error;
}

static int map_file(struct luge_sink *sink, uint64_t offset, size_t bytes, void **address)
{
	struct luge_file_sink *file = file_of(sink);
	int error = prepare(file, offset + bytes);
	void *mapped;

	if (!error)
		error = reserve(file->fd, offset, bytes);
	if (error)
		return error;
	mapped = luge_memory_map_shared(*address, bytes, file->fd, offset);
	if (!mapped) {
		sink->failure = LUGE_STOP_MEMORY;
		return -ENOMEM;
	}
	*address = mapped;
	return 0;
}

static void retain_file(struct luge_sink *sink)
{
	ensure_open(file_of(sink));
}

static void close_file(struct luge_sink *sink, bool discard)
{
	struct luge_file_sink *file = file_of(sink);

	if (discard && luge_file_is(AT_FDCWD, file->path, &file->identity))
		LUGE_SYSCALL(unlinkat, AT_FDCWD, file->path, 0);
	if (luge_file_is(file->fd, "", &file->identity))
		luge_file_close(file->fd);
	file->fd = -1;
}

static const struct luge_sink_ops file_ops = {
	.write = write_file,
	.map = map_file,
	.retain = retain_file,
	.close = close_file,
};

/* Returns the error of the innermost folder that could not be made. */
static int make_parents(char *path)
{
	int error = 0;

	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		long made;

		*slash = '\0';
		made = LUGE_SYSCALL(mkdirat, AT_FDCWD, path, S_IRWXU);
		*slash = '/';
		if (made != -ENOENT)
			error = made == -EEXIST ? 0 : (int)made;
	}
	return error;
}

static int create(const char *path)
{
	return luge_file_open(path, O_RDWR | O_CREAT | O_EXCL);
}

/* A numbered name beside a device or a folder is not what the user meant. */
static int create_numbered(struct luge_file_sink *file, const char *path)
{
	struct stat status;
	int fd = -EEXIST;

	if (!luge_file_status(AT_FDCWD, path, &status) && !S_ISREG(status.st_mode) &&
	    !S_ISLNK(status.st_mode))
		return S_ISDIR(status.st_mode) ? -EISDIR : -EEXIST;
	for (unsigned number = 1; fd == -EEXIST && number < MAX_NUMBERED_NAMES; number++)
		fd = luge_output_number(path, number, file->path) < 0 ? -ENAMETOOLONG
								      : create(file->path);
	return fd;
}

int luge_file_sink_create(struct luge_file_sink *file, const char *path, bool make_folders)
{
	/* Tells readers that the trace is live. The mappings keep it after any close(). */
	struct flock live = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
	int fd = create(path);

	file->sink = (struct luge_sink){.ops = &file_ops, .name = file->path};
	memcpy(file->path, path, strlen(path) + 1);
	if (fd == -ENOENT && make_folders) {
		fd = make_parents(file->path);
		fd = fd < 0 ? fd : create(path);
	}
	if (fd == -EEXIST)
		fd = create_numbered(file, path);
	if (fd < 0)
		return fd;
	/*
	 * By the path: another thread may already have closed the descriptor, or put its own there.
	 */
	file->fd = -1;
	if (luge_file_identify(AT_FDCWD, file->path, &file->identity) < 0 ||
	    !luge_file_is(fd, "", &file->identity))
		return -EBADF;
	file->fd = move_high(fd);
	LUGE_SYSCALL(fcntl, file->fd, F_OFD_SETLK, &live);
	return 0;
}
