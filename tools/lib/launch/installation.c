#include "lib/launch/installation.h"

#include <stdlib.h>

#include "lib/util/alloc.h"

/* Relative to the command, so that an installation can be moved. */
static char *find(const char *folder, const char *name)
{
	char *self = realpath("/proc/self/exe", NULL);
	char *path, *found;
	int length;

	if (!self)
		return NULL;
	length = folder[0] == '/' ? 0 : (int)(luge_base_name(self) - self);
	path = luge_xasprintf("%.*s%s/%s", length, self, folder, name);
	found = realpath(path, NULL);
	free(path);
	free(self);
	return found;
}

char *luge_installed_file(const char *in_libdir, const char *in_build)
{
	char *found = find(LUGE_LIBDIR_FROM_BINDIR, in_libdir);

	if (!found)
		found = find(".", in_build);
	if (!found)
		luge_fail(LUGE_EXIT_FAILURE,
			  "cannot find %s in %s, seen from this command; run meson install again",
			  in_libdir, LUGE_LIBDIR_FROM_BINDIR);
	return found;
}
