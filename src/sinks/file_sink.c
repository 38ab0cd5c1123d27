#include "sinks/file_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "base/text.h"
#include "os/memory.h"
#include "os/task.h"
#include "sinks/draft.h"

enum {
	REOPEN_DELAY_NS = 10000000,
	TRIES_MAX = 4,
};

static _Atomic uint32_t delaying_tid;

void luge_file_sink_delay_reopening(void)
{
	delaying_tid = luge_task_id(luge_task_pid());
}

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
	if (delaying_tid && delaying_tid == luge_task_id(luge_task_pid()))
		LUGE_SYSCALL(nanosleep, &(struct timespec){.tv_nsec = REOPEN_DELAY_NS}, NULL);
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

/* Another thread can close the descriptor between its check and its use. Counts the tries. */
static bool is_worth_retrying(const struct luge_file_sink *file, int error, unsigned *tries)
{
	return error && ++*tries < TRIES_MAX && file->sink.failure != LUGE_STOP_REOPEN &&
	       !luge_file_is(file->fd, "", &file->identity);
}

static int write_file(struct luge_sink *sink, uint64_t offset, const void *data, size_t bytes)
{
	struct luge_file_sink *file = file_of(sink);
	unsigned tries = 0;
	int error;

	do {
		error = luge_file_sink_prepare(file, offset + bytes);
		if (!error)
			error = luge_file_write(file->fd, data, bytes, (int64_t)offset);
	} while (is_worth_retrying(file, error, &tries));
	return error;
}

/* A store to a hole raises SIGBUS when the disk is full. */
static int reserve(int fd, uint64_t offset, size_t bytes)
{
	struct stat status;
	uint64_t size;
	int error = luge_file_status(fd, "", &status);

	if (error)
		return error;
	size = (uint64_t)status.st_size;
	error = luge_file_allocate(fd, offset, bytes);
	/* Write zeros only past the end: in a shared file, existing bytes are others' counts. */
	if (error == -EOPNOTSUPP || error == -ENOSYS)
		error = luge_file_write_zeros(fd, LUGE_MAX(offset, size), offset + bytes);
	/* A failed attempt can have taken the last free blocks, which the program may need. */
	if (error && offset >= size)
		luge_file_resize(fd, size);
	return error;
}

static int map_once(struct luge_sink *sink, uint64_t offset, size_t bytes, void **address)
{
	struct luge_file_sink *file = file_of(sink);
	int error = luge_file_sink_prepare(file, offset + bytes);

	if (!error)
		error = reserve(file->fd, offset, bytes);
	if (error)
		return error;
	error = luge_memory_map_shared(file->fd, offset, bytes, address);
	/* EAGAIN is the limit on locked memory, after mlockall(). */
	sink->failure = error == -ENOMEM || error == -EAGAIN ? LUGE_STOP_MEMORY : LUGE_STOP_MAPPING;
	return error;
}

static int map_file(struct luge_sink *sink, uint64_t offset, size_t bytes, void **address)
{
	unsigned tries = 0;
	int error;

	do
		error = map_once(sink, offset, bytes, address);
	while (is_worth_retrying(file_of(sink), error, &tries));
	return error;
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

/*
 * Tells readers that the trace is live. Except on overlayfs, the mappings keep the lock even if the
 * descriptor is closed. It is a read lock, so that a draft's descriptor and the final one can
 * overlap.
 */
static void lock_as_live(int fd)
{
	luge_file_lock_byte(fd, F_OFD_SETLK, F_RDLCK, LUGE_BYTE_LIVE);
}

static int fill_and_name(struct luge_file_sink *file, const struct luge_file_plan *plan,
			 struct luge_draft draft, bool may_number)
{
	int error = plan->content_bytes > luge_soft_limit(RLIMIT_FSIZE)
			    ? -EFBIG
			    : luge_file_write(draft.fd, plan->content, plan->content_bytes, 0);

	if (error)
		return error;
	lock_as_live(draft.fd);
	memcpy(file->path, plan->path, strlen(plan->path) + 1);
	return may_number ? luge_draft_name(draft, plan->path, file->path)
			  : luge_draft_name_exactly(draft, plan->path);
}

/* Returns a descriptor whose path in /proc is the file's name, which is how luge finds it. */
static int create_from_unnamed(struct luge_file_sink *file, const struct luge_file_plan *plan,
			       bool may_number)
{
	char folder[PATH_MAX];
	int draft, result;

	snprintf(folder, sizeof(folder), "%.*s", (int)(luge_base_name(plan->path) - plan->path),
		 plan->path);
	draft = luge_file_open(folder, O_RDWR | O_TMPFILE);
	if (draft < 0)
		return draft;
	result = fill_and_name(file, plan, (struct luge_draft){.fd = draft}, may_number);
	if (!result) {
		result = luge_file_open(file->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
		luge_file_identify(draft, "", &file->identity);
		if (result < 0 || !luge_file_is(result, "", &file->identity)) {
			if (result >= 0)
				luge_file_close(result);
			return draft;
		}
		lock_as_live(result);
	}
	luge_file_close(draft);
	return result;
}

/* A kill can leave this draft behind, under a name that no reader takes for a trace's. */
static int create_from_named(struct luge_file_sink *file, const struct luge_file_plan *plan,
			     bool may_number)
{
	char path[PATH_MAX];
	int fd = -EEXIST, error;

	for (unsigned number = luge_task_pid(); fd == -EEXIST; number++) {
		if (snprintf(path, sizeof(path), "%.*s.luge-%u.part",
			     (int)(luge_base_name(plan->path) - plan->path), plan->path,
			     number) >= PATH_MAX)
			return -ENAMETOOLONG;
		fd = luge_file_open(path, O_RDWR | O_CREAT | O_EXCL);
	}
	if (fd < 0)
		return fd;
	luge_file_identify(fd, "", &file->identity);
	error = fill_and_name(file, plan, (struct luge_draft){path, fd}, may_number);
	if (luge_file_is(AT_FDCWD, path, &file->identity))
		LUGE_SYSCALL(unlinkat, AT_FDCWD, path, 0);
	if (error)
		luge_file_close(fd);
	return error ? error : fd;
}

/* Not every file system has unnamed files, and naming one needs /proc. */
static int create_in_folder(struct luge_file_sink *file, const struct luge_file_plan *plan,
			    bool may_number)
{
	int fd = create_from_unnamed(file, plan, may_number);

	return fd >= 0 || fd == -EEXIST ? fd : create_from_named(file, plan, may_number);
}

static int create(struct luge_file_sink *file, const struct luge_file_plan *plan, bool may_number)
{
	int fd = create_in_folder(file, plan, may_number);

	if (fd != -ENOENT || !plan->make_folders)
		return fd;
	memcpy(file->path, plan->path, strlen(plan->path) + 1);
	fd = make_parents(file->path);
	return fd < 0 ? fd : create_in_folder(file, plan, may_number);
}

static void init(struct luge_file_sink *file, const char *path)
{
	*file = (struct luge_file_sink){.sink = {.ops = &file_ops, .name = file->path}, .fd = -1};
	memcpy(file->path, path, strlen(path) + 1);
}

static int adopt_descriptor(struct luge_file_sink *file, int fd)
{
	if (fd < 0)
		return fd;
	/* Identify it by path: another thread may have closed or reused the descriptor. */
	if (luge_file_identify(AT_FDCWD, file->path, &file->identity) < 0 ||
	    !luge_file_is(fd, "", &file->identity))
		return -EBADF;
	file->fd = luge_file_move_high(fd);
	lock_as_live(file->fd);
	return 0;
}

void luge_file_sink_adopt(struct luge_file_sink *file, int fd, const char *path)
{
	init(file, path);
	luge_file_identify(fd, "", &file->identity);
	file->fd = fd;
}

int luge_file_sink_create(struct luge_file_sink *file, const struct luge_file_plan *plan)
{
	struct stat status;

	init(file, plan->path);
	/* A numbered name beside a device or a folder is not what the user meant. */
	if (!luge_file_status(AT_FDCWD, plan->path, &status) && !S_ISREG(status.st_mode) &&
	    !S_ISLNK(status.st_mode))
		return S_ISDIR(status.st_mode) ? -EISDIR : -EEXIST;
	return adopt_descriptor(file, create(file, plan, true));
}

int luge_file_sink_share(struct luge_file_sink *file, const struct luge_file_plan *plan)
{
	int fd = luge_file_open(plan->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;

	init(file, plan->path);
	if (fd == -ENOENT)
		fd = create(file, plan, false);
	if (fd == -EEXIST)
		fd = luge_file_open(plan->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
	/* Refuse another user's file: truncating it would kill the program with SIGBUS. */
	if (fd >= 0 && !luge_file_status(fd, "", &status) &&
	    (!S_ISREG(status.st_mode) || status.st_uid != luge_task_user())) {
		luge_file_close(fd);
		return -EPERM;
	}
	return adopt_descriptor(file, fd);
}
