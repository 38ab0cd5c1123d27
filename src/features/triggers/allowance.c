#include "features/triggers/allowance.h"

#include <fcntl.h>
#include <string.h>

#include "os/heap.h"
#include "os/log.h"
#include "os/system.h"
#include "record/config.h"

/* A snapshot that a trigger of this process has written, and that a later one may replace. */
struct kept {
	struct kept *next;
	uint64_t duration_ns;
	uint32_t function;
	struct stat status;
	char path[];
};

/* Only the writer of a snapshot uses these three, and there is one at a time. */
static struct luge_heap heap;
static struct kept *oldest;
static uint64_t kept_count;
/* Tells the next writer to forget them. */
static atomic_bool is_renewed;

void luge_allowance_renew(void)
{
	is_renewed = true;
	luge_allowance.fired_count = 0;
	luge_allowance.failed_count = 0;
	luge_allowance.least_kept_ns = 0;
}

void luge_allowance_begin(struct luge_header *header)
{
	/* The fork may have caught the parent's writer in the middle of a change. */
	luge_heap_init(&heap);
	oldest = NULL;
	kept_count = 0;
	luge_allowance.header = header;
	luge_allowance_renew();
}

void luge_allowance_spend(uint64_t now_ns, uint64_t duration_ns)
{
	luge_allowance.fired_ns = now_ns;
	luge_allowance.fired_duration_ns = duration_ns;
	atomic_fetch_add(&luge_allowance.fired_count, 1);
}

static size_t bytes_for(const char *path)
{
	return sizeof(struct kept) + strlen(path) + 1;
}

static void forget(struct kept **link)
{
	struct kept *kept = *link;

	*link = kept->next;
	kept_count--;
	luge_release(&heap.allocator, kept, bytes_for(kept->path));
}

/* Returns false if there is no memory. A file that is gone already needs no entry. */
static bool remember(uint32_t function, uint64_t duration_ns, const char *path)
{
	struct kept **link = &oldest, *kept;
	struct stat status;

	if (luge_file_status(AT_FDCWD, path, &status) < 0)
		return true;
	kept = luge_allocate(&heap.allocator, bytes_for(path));
	if (!kept)
		return false;
	*kept = (struct kept){.duration_ns = duration_ns, .function = function, .status = status};
	memcpy(kept->path, path, strlen(path) + 1);
	while (*link)
		link = &(*link)->next;
	*link = kept;
	kept_count++;
	return true;
}

/* A new file can get the name and the inode of one that was removed, but not its time too. */
static bool is_untouched(const struct kept *kept)
{
	struct stat now;

	return !luge_file_status(AT_FDCWD, kept->path, &now) && now.st_dev == kept->status.st_dev &&
	       now.st_ino == kept->status.st_ino && now.st_size == kept->status.st_size &&
	       now.st_mtim.tv_sec == kept->status.st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == kept->status.st_mtim.tv_nsec;
}

/* Returns false if the file is still there. One that the user has moved or changed is theirs. */
static bool remove_file(const struct kept *kept)
{
	int error;

	if (!is_untouched(kept))
		return true;
	error = (int)LUGE_SYSCALL(unlinkat, AT_FDCWD, kept->path, 0);
	if (error) {
		luge_log(
			LUGE_LOG_WARN,
			"cannot remove the snapshot %s: %s; give the process write access to its folder",
			kept->path, luge_error_text(error));
		return false;
	}
	luge_allowance_note_missed(kept->function, kept->duration_ns);
	atomic_fetch_add(&luge_allowance.header->missed.replaced, 1);
	return true;
}

/* There must be one. */
static struct kept **next_to_go(void)
{
	struct kept **found = &oldest;

	for (struct kept **link = &oldest;
	     *link && luge_config.settings.snapshot_keep == LUGE_KEEP_WORST;
	     link = &(*link)->next) {
		if ((*link)->duration_ns < (*found)->duration_ns)
			found = link;
	}
	return found;
}

/* The new snapshot is whole before an old one goes. Returns false if the folder has grown. */
static bool keep(uint32_t function, uint64_t duration_ns, const char *path)
{
	uint64_t limit = luge_config.settings.snapshot_limit;
	bool is_bounded;

	if (atomic_exchange(&is_renewed, false)) {
		while (oldest)
			forget(&oldest);
	}
	is_bounded = remember(function, duration_ns, path);
	if (oldest && kept_count > limit) {
		struct kept **link = next_to_go();

		is_bounded = remove_file(*link);
		forget(link);
	}
	if (oldest && kept_count == limit)
		luge_allowance.least_kept_ns = (*next_to_go())->duration_ns;
	return is_bounded;
}

static void deliver(const struct luge_snapshot_record *record, uint64_t duration_ns, int error,
		    const char *path)
{
	if (error)
		luge_allowance_hold_back(record->function, duration_ns);
	if (luge_config.settings.snapshot_keep == LUGE_KEEP_FIRST)
		return;
	if (path && keep(record->function, duration_ns, path))
		luge_allowance.failed_count = 0;
	else
		atomic_fetch_add(&luge_allowance.failed_count, 1);
}

struct luge_snapshot_receipt luge_allowance_receipt(uint64_t duration_ns)
{
	return (struct luge_snapshot_receipt){deliver, duration_ns};
}
