#include <fcntl.h>

#include "features/waits/run_queue.h"
#include "os/syscall.h"
#include "record/process.h"

enum {
	/* The file has three numbers: processor time, time in the run queue, and turns. */
	FIELD_COUNT = 3,
	TEXT_BYTES = FIELD_COUNT * 21,
};

LUGE_PER_THREAD int luge_run_queue_file;
LUGE_PER_THREAD struct luge_file_identity luge_run_queue_identity;

/*
 * The program may have closed the descriptor. It could then be another thread's, or a file of the
 * program's, from which a read can block or take data.
 */
static bool is_own_file(int fd)
{
	struct stat status;

	status.st_dev = status.st_ino = 0;
	return !LUGE_SYSCALL(newfstatat, fd, "", &status, AT_EMPTY_PATH) &&
	       status.st_dev == LUGE_OWN(luge_run_queue_identity).device &&
	       status.st_ino == LUGE_OWN(luge_run_queue_identity).inode;
}

static bool read_fields(int fd, uint64_t fields[FIELD_COUNT])
{
	char text[TEXT_BYTES];
	long length = LUGE_SYSCALL(pread64, fd, text, sizeof(text), LUGE_ODD_64(0));
	uint64_t number = 0;
	size_t count = 0;

	for (long i = 0; i < length && count < FIELD_COUNT; i++) {
		/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
		unsigned digit = (unsigned)(text[i] - '0');

		if (digit > 9)
			fields[count++] = number;
		number = digit > 9 ? 0 : number * 10 + digit;
	}
	/* A kernel that keeps no such times gives zeros. */
	return count == FIELD_COUNT && fields[2];
}

bool luge_run_queue_read(uint64_t *queued_ns)
{
	uint64_t fields[FIELD_COUNT];
	bool is_new = LUGE_OWN(luge_run_queue_file) == LUGE_RUN_QUEUE_UNOPENED;

	if (is_new)
		luge_slow_path_enter(luge_run_queue_open_callback, NULL);
	if (LUGE_OWN(luge_run_queue_file) <= 0)
		return false;
	if (is_own_file(LUGE_OWN(luge_run_queue_file)) &&
	    read_fields(LUGE_OWN(luge_run_queue_file), fields)) {
		*queued_ns = fields[1];
		return true;
	}
	/* If it has worked before, the program has closed it. */
	LUGE_OWN(luge_run_queue_file) = is_new ? LUGE_RUN_QUEUE_REFUSED : LUGE_RUN_QUEUE_UNOPENED;
	return false;
}
