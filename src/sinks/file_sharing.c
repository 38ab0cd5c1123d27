#include "sinks/file_sharing.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

enum {
	FIRST_NAP_NS = 20000,
	LONGEST_NAP_NS = 5000000,
	PATIENCE_SECONDS = 5,
};

int luge_shared_file_lock(struct luge_file_sink *file)
{
	struct timespec nap = {.tv_nsec = FIRST_NAP_NS};
	uint64_t waited_ns = 0;

	for (;;) {
		int error = luge_file_sink_prepare(file, 0);

		if (!error)
			error = luge_file_lock_byte(file->fd, F_SETLK, F_WRLCK, LUGE_BYTE_APPEND);
		file->is_locked = !error;
		if (error != -EAGAIN && error != -EACCES)
			return error;
		if (file->sink.failure == LUGE_STOP_REOPEN)
			return error;
		if (waited_ns > PATIENCE_SECONDS * LUGE_NS_PER_SECOND)
			return -ETIMEDOUT;
		LUGE_SYSCALL(nanosleep, &nap, NULL);
		waited_ns += (uint64_t)nap.tv_nsec;
		nap.tv_nsec = LUGE_MIN(2 * nap.tv_nsec, LONGEST_NAP_NS);
	}
}

void luge_shared_file_unlock(struct luge_file_sink *file)
{
	if (file->is_locked && !luge_file_sink_prepare(file, 0))
		luge_file_lock_byte(file->fd, F_SETLK, F_UNLCK, LUGE_BYTE_APPEND);
	file->is_locked = false;
}

int luge_shared_file_read(struct luge_file_sink *file, uint64_t offset, void *data, size_t bytes)
{
	long got = luge_file_sink_prepare(file, 0);

	if (!got)
		got = luge_file_read_at(file->fd, data, bytes, offset);
	return (int)LUGE_MIN(got, 0);
}

int luge_shared_file_size(struct luge_file_sink *file, uint64_t *bytes)
{
	struct stat status = {0};
	int error = luge_file_sink_prepare(file, 0);

	if (!error)
		error = luge_file_status(file->fd, "", &status);
	*bytes = (uint64_t)status.st_size;
	return error;
}

int luge_shared_file_clear(struct luge_file_sink *file, uint64_t start, uint64_t end)
{
	uint64_t bytes;
	int error = luge_shared_file_size(file, &bytes);

	return error ? error : luge_file_write_zeros(file->fd, start, LUGE_MIN(end, bytes));
}

int luge_shared_file_lease(struct luge_file_sink *file, uint64_t offset)
{
	int error = luge_file_sink_prepare(file, 0);

	return error ? error : luge_file_lock_byte(file->fd, F_OFD_SETLK, F_WRLCK, offset);
}
