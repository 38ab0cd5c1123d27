#include "lib/util/folders.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct ancestor {
	const struct ancestor *parent;
	struct stat status;
};

static bool is_cycle(const struct ancestor *folder)
{
	for (const struct ancestor *above = folder->parent; above; above = above->parent) {
		if (above->status.st_dev == folder->status.st_dev &&
		    above->status.st_ino == folder->status.st_ino)
			return true;
	}
	return false;
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

// NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds the depth
static int walk(const char *path, const char *name, const struct ancestor *parent,
		const struct luge_folder_visitor *visitor)
{
	struct luge_folder_entry entry = {.path = path, .name = name, .is_root = !parent};
	struct ancestor self = {.parent = parent};
	struct dirent **children;
	int count, result = 0;

	if ((!parent || visitor->follows_links ? stat : lstat)(path, &self.status) < 0 ||
	    !S_ISDIR(self.status.st_mode))
		return visitor->visit(visitor->context, &entry);
	if (is_cycle(&self))
		return 0;
	count = scandir(path, &children, is_child, by_name);
	if (count < 0) {
		entry.error = -errno;
		return visitor->visit(visitor->context, &entry);
	}
	for (int i = 0; i < count; i++) {
		const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
		char *child;

		if (!result && !entry.error) {
			if (asprintf(&child, "%s%s%s", path, separator, children[i]->d_name) < 0) {
				entry.error = -ENOMEM;
			} else {
				result = walk(child, children[i]->d_name, &self, visitor);
				free(child);
			}
		}
		free(children[i]);
	}
	free((void *)children);
	return entry.error ? visitor->visit(visitor->context, &entry) : result;
}

int luge_folder_walk(const char *root, const struct luge_folder_visitor *visitor)
{
	return walk(root, root, NULL, visitor);
}
