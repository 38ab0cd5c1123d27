#include "platform/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "options/output_path.h"
#include "platform/memory.h"
#include "platform/task.h"

enum {
	MAX_NUMBERED_NAMES = 1000000,
};

static struct luge_file_sink *file_of(struct luge_sink *sink)
{
	return LUGE_CONTAINER_OF(sink, struct luge_file_sink, sink);
}

static int ensure_open(struct luge_file_sink *file)
{
	int fd;

	if (luge_file_is(file->fd, "", &file->identity))
		return 0;
	if (file->is_locked)
		return -EBADF;
	fd = luge_file_open(file->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return fd;
	if (!luge_file_is(fd, "", &file->identity)) {
		luge_file_close(fd);
		return -ESTALE;
	}
	file->fd = luge_file_move_high(fd);
	return 0;
}

int luge_file_sink_prepare(struct luge_file_sink *file, uint64_t bytes)
{
	int error = ensure_open(file);

	file->sink.failure = error ? LUGE_STOP_REOPEN : LUGE_STOP_WRITE;
	if (!error && bytes > luge_soft_limit(RLIMIT_FSIZE)) {
		file->sink.failure = LUGE_STOP_FILE_SIZE_LIMIT;
		return -EFBIG;
	}
	return error;
}

static int write_file(struct luge_sink *sink, uint64_t offset, const void *data, size_t bytes)
{
	struct luge_file_sink *file = file_of(sink);
	int error = luge_file_sink_prepare(file, offset + bytes);

	return error ? error : luge_file_write(file->fd, data, bytes, (int64_t)offset);
}

/* A store to a hole raises SIGBUS when the disk is full. */
static int reserve(int fd, uint64_t offset, size_t bytes)
{
	struct stat status;
	uint64_t start;
	int error = luge_file_allocate(fd, offset, bytes);

	if (error != -EOPNOTSUPP && error != -ENOSYS)
		return error;
	/* What a shared file already has is others' counts. */
	error = luge_file_status(fd, "", &status);
	start = LUGE_MAX(offset, (uint64_t)status.st_size);
	return error ? error : luge_file_write_zeros(fd, start, offset + bytes);
}

static int map_file(struct luge_sink *sink, uint64_t offset, size_t bytes, void **address)
{
	struct luge_file_sink *file = file_of(sink);
	int error = luge_file_sink_prepare(file, offset + bytes);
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

static int open_path(struct luge_file_sink *file, const char *path, int flags, bool make_folders)
{
	int fd = luge_file_open(path, O_RDWR | O_CREAT | flags);

	*file = (struct luge_file_sink){.sink = {.ops = &file_ops, .name = file->path}, .fd = -1};
	memcpy(file->path, path, strlen(path) + 1);
	if (fd == -ENOENT && make_folders) {
		fd = make_parents(file->path);
		fd = fd < 0 ? fd : luge_file_open(path, O_RDWR | O_CREAT | flags);
	}
	return fd;
}

static int take_hold(struct luge_file_sink *file, int fd, int live_lock_type)
{
	if (fd < 0)
		return fd;
	/* By the path: another thread may have closed the descriptor, or put its own there. */
	if (luge_file_identify(AT_FDCWD, file->path, &file->identity) < 0 ||
	    !luge_file_is(fd, "", &file->identity))
		return -EBADF;
	file->fd = luge_file_move_high(fd);
	/* Tells readers that the trace is live. The mappings keep it after any close(). */
	luge_file_lock_byte(file->fd, F_OFD_SETLK, live_lock_type, LUGE_BYTE_LIVE);
	return 0;
}

int luge_file_sink_create(struct luge_file_sink *file, const char *path, bool make_folders)
{
	int fd = open_path(file, path, O_EXCL, make_folders);

	return take_hold(file, fd == -EEXIST ? create_numbered(file, path) : fd, F_WRLCK);
}

int luge_file_sink_share(struct luge_file_sink *file, const char *path, bool make_folders)
{
	int fd = open_path(file, path, O_NOFOLLOW | O_NONBLOCK, make_folders);
	struct stat status;

	/* Another user could cut it short, and so kill the program. */
	if (fd >= 0 && !luge_file_status(fd, "", &status) &&
	    (!S_ISREG(status.st_mode) || status.st_uid != luge_task_user())) {
		luge_file_close(fd);
		return -EPERM;
	}
	return take_hold(file, fd, F_RDLCK);
}
