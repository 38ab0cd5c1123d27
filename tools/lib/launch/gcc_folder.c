#include "lib/launch/gcc_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/launch/folder.h"
#include "lib/launch/installation.h"
#include "lib/util/alloc.h"

/*
 * No quoting would serve all users of the flags: a shell keeps the quotes of $(...) as characters,
 * where make, CMake and Meson remove them. gcc itself splits its search paths at a colon.
 */
static bool is_plain(const char *path)
{
	for (; *path; path++) {
		if ((unsigned char)*path <= ' ' || strchr("!\"#$%&'()*:;<>?[\\]`{|}", *path))
			return false;
	}
	return true;
}

/* Returns NULL if the environment names none. */
static char *cache_folder(void)
{
	const char *cache = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");

	if (cache && cache[0] == '/')
		return luge_xasprintf("%s/luge", cache);
	return home && home[0] == '/' ? luge_xasprintf("%s/.cache/luge", home) : NULL;
}

static bool leads_to(const char *link, const char *folder)
{
	char *target = realpath(link, NULL);
	bool is_same = target && !strcmp(target, folder);

	free(target);
	return is_same;
}

/* The name follows from the folder, so the flags stay the same, and parallel builds agree. */
static char *link_to(const char *folder)
{
	char *cache = cache_folder();
	char *link;

	if (!cache || !is_plain(cache))
		luge_fail(
			LUGE_EXIT_FAILURE,
			"a build would split or expand the path %s, so it needs a link; set XDG_CACHE_HOME to a folder with no space or punctuation in its path",
			folder);
	luge_folder_make(cache);
	link = luge_xasprintf("%s/gcc-%016" PRIx64, cache,
			      luge_hash_bytes(0, folder, strlen(folder)));
	if (symlink(folder, link) < 0) {
		int error = errno;

		if (!leads_to(link, folder))
			luge_fail(
				LUGE_EXIT_FAILURE,
				"cannot make %s, a link to %s: %s; remove it, or set XDG_CACHE_HOME to a folder that you can write",
				link, folder, strerror(error));
	}
	free(cache);
	return link;
}

char *luge_gcc_folder(void)
{
	char *folder = luge_installed_file("luge/" LUGE_GCC_SPECS, "gcc/" LUGE_GCC_SPECS);
	char *link;

	free(luge_installed_file("luge/luge-sleds", "gcc/luge-sleds"));
	*strrchr(folder, '/') = '\0';
	if (is_plain(folder))
		return folder;
	link = link_to(folder);
	free(folder);
	return link;
}
