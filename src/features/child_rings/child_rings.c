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

/* Other values of `order` count the children. Whoever sets BUSY has the entry to itself. */
#define FREE UINT64_C(0)
#define BUSY UINT64_MAX

struct entry {
	_Atomic uint64_t order;
	_Atomic uint32_t pid;
	struct luge_file_identity identity;
};

/* The paths lie apart, so that a search touches few pages. */
static struct {
	_Atomic uint64_t children;
	struct entry entries[ENTRIES];
	char paths[ENTRIES][PATH_MAX];
} *family;

static bool take(struct entry *entry, uint64_t order)
{
	return atomic_compare_exchange_strong(&entry->order, &order, BUSY);
}

static bool has_ended(const struct entry *entry)
{
	return LUGE_SYSCALL(kill, entry->pid, 0) == -ESRCH;
}

/* A child in another pid namespace can seem to have ended, but it still has its lock. */
static bool is_locked_as_live(int fd)
{
	struct flock lock = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = LUGE_BYTE_LIVE, .l_len = 1};

	return !LUGE_SYSCALL(fcntl, fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* Returns false if the ring is live. One that was moved or replaced is the user's, and stays. */
static bool remove_ring(const char *path, const struct luge_file_identity *identity)
{
	int fd = luge_file_is(AT_FDCWD, path, identity)
			 ? luge_file_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK)
			 : -ENOENT;
	bool is_live = fd >= 0 && is_locked_as_live(fd);
	int error = fd < 0 || is_live ? fd : (int)LUGE_SYSCALL(unlinkat, AT_FDCWD, path, 0);

	if (fd >= 0)
		luge_file_close(fd);
	if (error < 0 && error != -ENOENT)
		luge_log(
			LUGE_LOG_WARN,
			"cannot remove the ring %s: %s; give the process write access to its folder",
			path, luge_error_text(error));
	return !is_live;
}

/* Returns false once no more rings have ended than are to be kept. */
static bool remove_oldest(void)
{
	uint64_t ended = 0, oldest_order = BUSY;
	size_t oldest = 0;

	for (size_t i = 0; i < ENTRIES; i++) {
		uint64_t order = family->entries[i].order;

		if (order == FREE || order == BUSY || !has_ended(&family->entries[i]))
			continue;
		ended++;
		if (order < oldest_order) {
			oldest_order = order;
			oldest = i;
		}
	}
	if (ended <= luge_config.settings.keep_children)
		return false;
	if (take(&family->entries[oldest], oldest_order))
		family->entries[oldest].order =
			remove_ring(family->paths[oldest], &family->entries[oldest].identity)
				? FREE
				: ++family->children;
	return true;
}

static void add_own_ring(void)
{
	const struct luge_file_sink *file = luge_destination_file();

	for (size_t i = 0; i < ENTRIES; i++) {
		struct entry *entry = &family->entries[i];

		if (entry->order == FREE && take(entry, FREE)) {
			entry->pid = luge_task_pid();
			entry->identity = file->identity;
			memcpy(family->paths[i], file->path, strlen(file->path) + 1);
			entry->order = ++family->children;
			return;
		}
	}
}

static void begin_trace(bool is_child)
{
	if (!is_child)
		return;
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
