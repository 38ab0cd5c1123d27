#include "features/waits/run_queue.h"

#include <fcntl.h>

#include "os/system.h"
#include "os/task.h"
#include "record/process.h"

enum {
	FILES_MAX = 64,
};

/* Only its owner uses the other members, or a forked child, which has no other thread. */
struct file {
	_Atomic uint32_t owner; /* a thread id, or 0 */
	int fd;
	struct luge_file_identity identity;
};

static struct file files[FILES_MAX];

/* The program may have closed the descriptor, and may have a file of its own there by now. */
static void release(struct file *file)
{
	if (file->fd > 0 && luge_file_is(file->fd, "", &file->identity))
		luge_file_close(file->fd);
	file->fd = 0;
	file->owner = 0;
}

static struct file *claim(uint32_t tid)
{
	for (struct file *file = files; file < files + FILES_MAX; file++) {
		if (atomic_compare_exchange_strong(&file->owner, &(uint32_t){0}, tid))
			return file;
	}
	return NULL;
}

void luge_run_queue_close(void)
{
	uint32_t tid = luge_task_id(luge_process_id());

	LUGE_OWN(luge_run_queue_file) = LUGE_RUN_QUEUE_UNOPENED;
	for (struct file *file = files; file < files + FILES_MAX; file++) {
		if (file->owner == tid)
			release(file);
	}
}

void luge_run_queue_open_callback(void *unused)
{
	struct file *file;
	int fd;

	(void)unused;
	/* A vfork child shares this memory, but has descriptors of its own. */
	if (luge_task_pid() != luge_process_id())
		return;
	luge_run_queue_close();
	LUGE_OWN(luge_run_queue_file) = LUGE_RUN_QUEUE_REFUSED;
	file = claim(luge_task_id(luge_process_id()));
	if (!file)
		return;
	fd = luge_file_open("/proc/thread-self/schedstat", O_RDONLY);
	file->fd = fd < 0 ? fd : luge_file_move_aside(fd, FILES_MAX);
	if (file->fd > 0 && !luge_file_identify(file->fd, "", &file->identity)) {
		LUGE_OWN(luge_run_queue_identity) = file->identity;
		LUGE_OWN(luge_run_queue_file) = file->fd;
	} else {
		release(file);
	}
}

void luge_run_queues_reset(void)
{
	for (struct file *file = files; file < files + FILES_MAX; file++) {
		if (file->owner)
			release(file);
	}
}
