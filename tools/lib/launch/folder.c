#include "lib/launch/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/live/liveness.h"
#include "lib/load/search.h"
#include "lib/process/file.h"

static _Noreturn void fail_on(const char *action, const char *path)
{
	luge_fail(LUGE_EXIT_FAILURE, "cannot %s %s: %s; choose another folder with -o", action,
		  path, strerror(errno));
}

struct folder {
	const char *path;
	int fd;
	DIR *entries; /* owns the descriptor */
};

static struct folder open_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);

	if (!entries)
		fail_on("use", path);
	return (struct folder){path, fd, entries};
}

/* Returns NULL after the last, and then begins again. */
static const char *next_name(const struct folder *folder)
{
	for (const struct dirent *entry; (entry = readdir(folder->entries));) {
		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, ".."))
			return entry->d_name;
	}
	rewinddir(folder->entries);
	return NULL;
}

/* Exits at anything else. */
static size_t count_traces(const struct folder *folder)
{
	size_t count = 0;

	for (const char *name; (name = next_name(folder)); count++) {
		struct stat status;

		if (fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !S_ISREG(status.st_mode) || !luge_is_trace_name(name))
			luge_fail(
				LUGE_EXIT_FAILURE,
				"%s holds %s, which is not a trace; move it away, or choose another folder with -o",
				folder->path, name);
	}
	return count;
}

static bool is_live(const char *folder_path, const char *name)
{
	char *path = luge_xasprintf("%s/%s", folder_path, name);
	struct luge_live_file file;
	bool live = false;

	if (luge_is_trace_name(name) && !luge_live_file_open(&file, path, O_RDONLY)) {
		live = luge_tracefile_is_live(file.fd);
		close(file.fd);
	}
	free(path);
	return live;
}

/*
 * Takes the exclusive lock, and returns whether the folder is unused. Each luge record holds a
 * shared lock while it runs. Live traces are checked too: they reveal a program that has outlived
 * its command, and are the only sign on a file system that cannot lock a folder.
 */
static bool claim(const struct folder *folder)
{
	bool in_use = flock(folder->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;

	for (const char *name; !in_use && (name = next_name(folder));)
		in_use = is_live(folder->path, name);
	return !in_use;
}

void luge_folder_make(const char *folder)
{
	char *path = luge_xasprintf("%s/", folder);

	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, S_IRWXU) < 0 && errno != EEXIST)
			fail_on("create", path);
		*slash = '/';
	}
	free(path);
}

static void replace_traces(const struct folder *old, const struct folder *folder)
{
	/* Check the whole folder before removing anything. */
	count_traces(old);
	for (const char *name; (name = next_name(old));) {
		if (unlinkat(old->fd, name, 0) < 0)
			fail_on("empty", old->path);
	}
	for (const char *name; (name = next_name(folder));) {
		if (renameat(folder->fd, name, old->fd, name) < 0)
			fail_on("set aside", folder->path);
	}
}

/* The files move and the folder stays, since other runs may be waiting for its lock. */
static void set_aside(const struct folder *folder)
{
	char *old_path = luge_xasprintf("%s.old", folder->path);
	struct stat status;
	struct folder old;

	if (fstat(folder->fd, &status) < 0 ||
	    (mkdir(old_path, (status.st_mode & ACCESSPERMS) | S_IRWXU) < 0 && errno != EEXIST))
		fail_on("set aside", folder->path);
	old = open_folder(old_path);
	if (claim(&old))
		replace_traces(&old, folder);
	else
		luge_say("%s is still being recorded into, so the earlier traces stay in %s",
			 old_path, folder->path);
	closedir(old.entries);
	free(old_path);
}

char *luge_folder_prepare(const char *name)
{
	/* Open, and so locked, until the command ends. */
	static struct folder folder;
	char *path;

	luge_folder_make(name);
	path = realpath(name, NULL);
	if (!path)
		fail_on("use", name);
	if (access(path, W_OK | X_OK) < 0)
		fail_on("write in", path);
	folder = open_folder(path);
	if (!claim(&folder))
		luge_say("%s is in use by another recording, which this one joins", name);
	else if (count_traces(&folder))
		set_aside(&folder);
	/* This waits for any run that is setting traces aside. */
	(void)flock(folder.fd, LOCK_SH);
	return path;
}
