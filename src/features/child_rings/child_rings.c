/*
 * LUGE_KEEP_CHILDREN: removes the rings of forked children that have ended, but for the latest.
 *
 * A child can end with no word, and its parent need have no helper. So each new child does the
 * removing, through a table that the whole family shares. It has no lock, since any of them may
 * be killed at any time. That costs one entry at worst.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "os/log.h"
#include "os/memory.h"
#include "os/system.h"
#include "os/task.h"
#include "record/destination.h"
#include "record/feature.h"

enum {
	/* The ring of a child that finds no free entry stays for good. */
	ENTRIES = 4096,
	/* More than one, so that the folder shrinks again after a burst of children. */
	REMOVALS_PER_CHILD = 4,
};

/* Greater values of `state` are the order in which children were seen to have ended. */
enum {
	FREE,
	BUSY, /* whoever sets it has the entry to itself */
	RUNNING,
};

struct entry {
	_Atomic uint64_t state;
	_Atomic uint32_t pid;
};

/* The paths lie apart, so that a search touches few pages. */
static struct {
	_Atomic uint64_t endings;
	struct entry entries[ENTRIES];
	char paths[ENTRIES][PATH_MAX];
} *family;

static bool take(struct entry *entry, uint64_t state)
{
	return atomic_compare_exchange_strong(&entry->state, &state, BUSY);
}

/*
 * Fails unless the path is still this user's trace of that child. The user may have moved it, and
 * a child that has given up its privileges can still write to the table.
 */
static int open_ring(const char *path, uint32_t pid)
{
	int fd = luge_file_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
	char magic[sizeof(LUGE_FILE_MAGIC) - 1] = "";
	struct luge_process_record process = {0};
	struct stat status = {0};

	if (fd < 0)
		return fd;
	if (!luge_file_status(fd, "", &status) && S_ISREG(status.st_mode) &&
	    status.st_uid == geteuid()) {
		luge_file_read_at(fd, magic, sizeof(magic), 0);
		luge_file_read_at(fd, &process, sizeof(process),
				  sizeof(struct luge_header) + sizeof(struct luge_chunk));
	}
	if (!memcmp(magic, LUGE_FILE_MAGIC, sizeof(magic)) && process.pid == pid)
		return fd;
	luge_file_close(fd);
	return -ENOENT;
}

static bool is_locked_as_live(const char *path, uint32_t pid)
{
	struct flock lock = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = LUGE_BYTE_LIVE, .l_len = 1};
	int fd = open_ring(path, pid);
	bool is_locked;

	if (fd < 0)
		return false;
	is_locked = !LUGE_SYSCALL(fcntl, fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
	luge_file_close(fd);
	return is_locked;
}

/*
 * Neither sign is enough alone. A pid means nothing in another namespace, where the first is 1.
 * On overlayfs, a program that closes its descriptors loses the lock.
 */
static void note_if_ended(size_t index)
{
	struct entry *entry = &family->entries[index];

	if (entry->state == RUNNING &&
	    (entry->pid == 1 || LUGE_SYSCALL(kill, entry->pid, 0) == -ESRCH) &&
	    take(entry, RUNNING))
		entry->state = is_locked_as_live(family->paths[index], entry->pid)
				       ? RUNNING
				       : RUNNING + ++family->endings;
}

static void remove_ring(const char *shared_path, uint32_t pid)
{
	char path[PATH_MAX] = "";
	int fd, error;

	memcpy(path, shared_path, strnlen(shared_path, sizeof(path) - 1));
	fd = open_ring(path, pid);
	if (fd < 0)
		return;
	luge_file_close(fd);
	error = (int)LUGE_SYSCALL(unlinkat, AT_FDCWD, path, 0);
	if (error && error != -ENOENT)
		luge_log(
			LUGE_LOG_WARN,
			"cannot remove the ring %s: %s; give the process write access to its folder",
			path, luge_error_text(error));
}

/* Returns false once no more rings have ended than are to be kept. */
static bool remove_oldest(void)
{
	uint64_t ended = 0, oldest_state = UINT64_MAX;
	size_t oldest = 0;

	for (size_t i = 0; i < ENTRIES; i++) {
		uint64_t state = family->entries[i].state;

		ended += state > RUNNING;
		if (state > RUNNING && state < oldest_state) {
			oldest_state = state;
			oldest = i;
		}
	}
	if (ended <= luge_config.settings.keep_children)
		return false;
	if (take(&family->entries[oldest], oldest_state)) {
		remove_ring(family->paths[oldest], family->entries[oldest].pid);
		family->entries[oldest].state = FREE;
	}
	return true;
}

static void add_own_ring(void)
{
	const char *path = luge_destination_path();

	for (size_t i = 0; i < ENTRIES; i++) {
		struct entry *entry = &family->entries[i];

		if (entry->state == FREE && take(entry, FREE)) {
			entry->pid = luge_task_pid();
			memcpy(family->paths[i], path, strlen(path) + 1);
			entry->state = RUNNING;
			return;
		}
	}
}

static void begin_trace(bool is_child)
{
	if (!is_child)
		return;
	for (size_t i = 0; i < ENTRIES; i++)
		note_if_ended(i);
	for (int i = 0; i < REMOVALS_PER_CHILD && remove_oldest(); i++)
		continue;
	add_own_ring();
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)needs;
	if (!settings->keep_children)
		return 0;
	family = luge_memory_map_inherited(sizeof(*family));
	return family ? 1
		      : luge_problem_set(
				problem,
				"out of memory for LUGE_KEEP_CHILDREN; unset it, or raise the memory limit (ulimit -v)");
}

const struct luge_feature luge_child_rings_feature = {
	.configure = configure,
	.on_trace = begin_trace,
};
