#include "features/waits/run_queue.h"
#include "os/syscall.h"
#include "record/process.h"

enum {
	/* The file has three numbers: processor time, time in the run queue, and turns. */
	FIELD_COUNT = 3,
	TEXT_BYTES = FIELD_COUNT * 21,
	/* Its processor time is as of the scheduler's latest update, which reading the clock
	 * causes. */
	CLOCK_SLACK_NS = 20000000,
};

LUGE_THREAD_LOCAL int luge_run_queue_file;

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

bool luge_run_queue_read(uint64_t processor_ns, uint64_t *queued_ns)
{
	uint64_t fields[FIELD_COUNT];
	bool is_new = luge_run_queue_file == LUGE_RUN_QUEUE_UNOPENED;

	if (is_new)
		luge_slow_path_enter(luge_run_queue_open_callback, NULL);
	if (luge_run_queue_file <= 0)
		return false;
	if (read_fields(luge_run_queue_file, fields) &&
	    fields[0] + CLOCK_SLACK_NS - processor_ns < 2 * (uint64_t)CLOCK_SLACK_NS) {
		*queued_ns = fields[1];
		return true;
	}
	/* If it has worked before, the program has closed it. */
	luge_run_queue_file = is_new ? LUGE_RUN_QUEUE_REFUSED : LUGE_RUN_QUEUE_UNOPENED;
	return false;
}
