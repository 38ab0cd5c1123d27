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

#include "lib/launch/repeats.h"
#include "lib/live/liveness.h"
#include "lib/load/search.h"
#include "lib/process/file.h"

#define IN_USE_MESSAGE \
	"%s is in use by another recording; wait for that to end, or choose another folder with -o"

static _Noreturn void fail_on(const char *action, const char *path)
{
	luge_fail(LUGE_EXIT_FAILURE, "cannot %s %s: %s; choose another folder with -o", action,
		  path, strerror(errno));
}

struct folder {
	char *path;
	bool is_run; /* one of several, inside the folder that was asked for */
	int fd;
	DIR *entries; /* owns the descriptor */
};

static struct folder open_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);

	if (!entries)
		fail_on("use", path);
	return (struct folder){.path = luge_xstrdup(path), .fd = fd, .entries = entries};
}

static void close_folder(const struct folder *folder)
{
	closedir(folder->entries);
	free(folder->path);
}

/* A link is not followed. Returns 0 for a name that is gone. */
static mode_t type_of(const struct folder *folder, const char *name)
{
	struct stat status;

	return fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) ? 0
								       : status.st_mode & S_IFMT;
}

/* Returns false unless the name is that of one of the folder's runs. */
static bool open_run(const struct folder *folder, const char *name, struct folder *run)
{
	char *path;

	if (folder->is_run || !luge_is_repeat_name(name) || type_of(folder, name) != S_IFDIR)
		return false;
	path = luge_xasprintf("%s/%s", folder->path, name);
	*run = open_folder(path);
	run->is_run = true;
	free(path);
	return true;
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

/* Counts the traces and the runs, and exits at anything else. */
// NOLINTNEXTLINE(misc-no-recursion): a run has no runs
static size_t check_contents(const struct folder *folder)
{
	size_t count = 0;

	for (const char *name; (name = next_name(folder)); count++) {
		struct folder run;

		if (open_run(folder, name, &run)) {
			check_contents(&run);
			close_folder(&run);
		} else if (type_of(folder, name) != S_IFREG || !luge_is_trace_name(name)) {
			luge_fail(
				LUGE_EXIT_FAILURE,
				"%s holds %s, which is not a trace; move it away, or choose another folder with -o",
				folder->path, name);
		}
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
// NOLINTNEXTLINE(misc-no-recursion): a run has no runs
static bool claim(const struct folder *folder)
{
	bool in_use = flock(folder->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;

	for (const char *name; !in_use && (name = next_name(folder));) {
		struct folder run;

		if (open_run(folder, name, &run)) {
			in_use = !claim(&run);
			close_folder(&run);
		} else {
			in_use = is_live(folder->path, name);
		}
	}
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

// NOLINTNEXTLINE(misc-no-recursion): a run has no runs
static void empty(const struct folder *folder)
{
	for (const char *name; (name = next_name(folder));) {
		struct folder run;
		bool is_run = open_run(folder, name, &run);

		if (is_run) {
			empty(&run);
			close_folder(&run);
		}
		if (unlinkat(folder->fd, name, is_run ? AT_REMOVEDIR : 0) < 0)
			fail_on("empty", folder->path);
	}
}

static void replace_traces(const struct folder *old, const struct folder *folder)
{
	/* Check the whole folder before removing anything. */
	check_contents(old);
	empty(old);
	for (const char *name; (name = next_name(folder));) {
		if (renameat(folder->fd, name, old->fd, name) < 0)
			fail_on("set aside", folder->path);
	}
}

/* The files move and the folder stays, since other runs may be waiting for its lock. */
static void set_aside(const struct folder *folder, bool may_join)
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
	else if (!may_join)
		luge_fail(LUGE_EXIT_FAILURE, IN_USE_MESSAGE, old_path);
	else
		luge_say("%s is still being recorded into, so the earlier traces stay in %s",
			 old_path, folder->path);
	close_folder(&old);
	free(old_path);
}

char *luge_folder_prepare(const char *name, bool may_join)
{
	/* Open, and so locked, until the command ends. */
	static struct folder folder;
	bool is_unused;
	char *path;

	luge_folder_make(name);
	path = realpath(name, NULL);
	if (!path)
		fail_on("use", name);
	if (access(path, W_OK | X_OK) < 0)
		fail_on("write in", path);
	folder = open_folder(path);
	is_unused = claim(&folder);
	if (!is_unused && !may_join)
		luge_fail(LUGE_EXIT_FAILURE, IN_USE_MESSAGE, name);
	if (!is_unused)
		luge_say("%s is in use by another recording, which this one joins", name);
	else if (check_contents(&folder))
		set_aside(&folder, may_join);
	/* This waits for any run that is setting traces aside. */
	(void)flock(folder.fd, LOCK_SH);
	return path;
}

/* The folder may itself have a % in it. */
char *luge_folder_pattern(const char *folder, const char *pattern)
{
	struct luge_bytes path = {.allocator = &luge_libc_allocator};

	if (pattern[0] == '/')
		return luge_xstrdup(pattern);
	for (; *folder; folder++)
		luge_bytes_put(&path, *folder == '%' ? "%%" : folder, *folder == '%' ? 2 : 1);
	luge_bytes_put(&path, "/", 1);
	luge_bytes_put_text(&path, pattern);
	return luge_check_bytes(&path);
}
