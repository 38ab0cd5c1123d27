#include "sinks/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "options/output_path.h"
#include "os/system.h"

/* For a file system with neither links nor RENAME_NOREPLACE. `path` is briefly an empty file. */
static int rename_over_placeholder(const char *draft, const char *path)
{
	int fd = luge_file_open(path, O_WRONLY | O_CREAT | O_EXCL);
	int error;

	if (fd < 0)
		return fd;
	luge_file_close(fd);
	error = (int)LUGE_SYSCALL(renameat, AT_FDCWD, draft, AT_FDCWD, path);
	if (error)
		LUGE_SYSCALL(unlinkat, AT_FDCWD, path, 0);
	return error;
}

int luge_draft_name_exactly(struct luge_draft draft, const char *path)
{
	char link[64];
	int error;

	if (!draft.path) {
		snprintf(link, sizeof(link), "/proc/thread-self/fd/%d", draft.fd);
		return (int)LUGE_SYSCALL(linkat, AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
	}
	error = (int)LUGE_SYSCALL(renameat2, AT_FDCWD, draft.path, AT_FDCWD, path,
				  RENAME_NOREPLACE);
	/* Some network file systems have links, but not RENAME_NOREPLACE. */
	if (error == -EINVAL || error == -ENOSYS)
		error = (int)LUGE_SYSCALL(linkat, AT_FDCWD, draft.path, AT_FDCWD, path, 0);
	if (error == -EPERM || error == -EOPNOTSUPP || error == -ENOSYS)
		error = rename_over_placeholder(draft.path, path);
	return error;
}

static bool is_taken(const char *wanted, unsigned number, char path[PATH_MAX])
{
	struct stat status;

	return !luge_output_number(wanted, number, path) &&
	       !luge_file_status(AT_FDCWD, path, &status);
}

/*
 * A free number that follows a taken one, above `taken`. Doubling and then halving the step makes
 * the cost logarithmic, where trying each in turn would be quadratic over many processes.
 */
static unsigned find_free_number(const char *wanted, unsigned taken, char path[PATH_MAX])
{
	unsigned step = 1;

	for (; taken < INT_MAX - step && is_taken(wanted, taken + step, path); step *= 2)
		taken += step;
	while ((step /= 2)) {
		if (is_taken(wanted, taken + step, path))
			taken += step;
	}
	return taken + 1;
}

int luge_draft_name(struct luge_draft draft, const char *wanted, char path[PATH_MAX])
{
	int error = luge_draft_name_exactly(draft, wanted);

	memcpy(path, wanted, strlen(wanted) + 1);
	for (unsigned number = 0; error == -EEXIST && number < INT_MAX;) {
		number = find_free_number(wanted, number, path);
		error = luge_output_number(wanted, number, path);
		if (!error)
			error = luge_draft_name_exactly(draft, path);
	}
	return error;
}
