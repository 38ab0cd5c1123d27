#include "record/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/search.h"

static _Noreturn void fail_on(const char *action, const char *path)
{
	luge_fail(LUGE_EXIT_FAILURE, "cannot %s %s: %s; choose another folder with -o", action,
		  path, strerror(errno));
}

/* Counts the traces, after removing them if asked. Exits at anything else. */
static size_t sweep(const char *path, bool remove)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	size_t count = 0;

	if (!folder && errno == ENOENT)
		return 0;
	if (!folder)
		fail_on("use", path);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		struct stat status;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !S_ISREG(status.st_mode) || !luge_is_trace_name(entry->d_name))
			luge_fail(
				LUGE_EXIT_FAILURE,
				"%s holds %s, which is not a trace; move it away, or choose another folder with -o",
				path, entry->d_name);
		if (remove && unlinkat(fd, entry->d_name, 0) < 0)
			fail_on("empty", path);
		count++;
	}
	closedir(folder);
	return count;
}

void luge_folder_make(const char *folder)
{
	char *path = luge_print("%s/", folder);

	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, S_IRWXU) < 0 && errno != EEXIST)
			fail_on("create", path);
		*slash = '/';
	}
	free(path);
}

static void set_aside(const char *path)
{
	char *old = luge_print("%s.old", path);
	struct stat status;

	/* It is checked whole before anything is removed. */
	if (sweep(old, false))
		sweep(old, true);
	if (stat(path, &status) < 0 || rename(path, old) < 0)
		fail_on("set aside", path);
	/* The user may have opened it up, for children that change their user id. */
	if (mkdir(path, S_IRWXU) < 0 || chmod(path, status.st_mode & ALLPERMS) < 0)
		fail_on("create", path);
	free(old);
}

char *luge_folder_prepare(const char *folder)
{
	char *path;

	luge_folder_make(folder);
	path = realpath(folder, NULL);
	if (!path)
		fail_on("use", folder);
	if (sweep(path, false))
		set_aside(path);
	if (access(path, W_OK | X_OK) < 0)
		fail_on("write in", path);
	return path;
}
