#include "lib/launch/agent.h"

#include <stdlib.h>
#include <string.h>

#include "lib/launch/installation.h"
#include "lib/util/alloc.h"
#include "options/settings.h"

char *luge_agent_path(void)
{
	return luge_installed_file("libluge.so", "../src/libluge.so");
}

/* Last, since a sanitizer's runtime insists on coming first. */
static void append_to(const char *variable, const char *item)
{
	const char *old = getenv(variable);
	char *value = old && *old ? luge_xasprintf("%s:%s", old, item) : luge_xstrdup(item);

	setenv(variable, value, 1);
	free(value);
}

/*
 * The agent sets this ASan option as a default, but a program's own defaults override that. It is
 * put first, so that a value from the user wins.
 */
static void let_asan_follow_the_agent(void)
{
	const char *old = getenv("ASAN_OPTIONS");
	char *value = luge_xasprintf("%s%s%s", LUGE_ASAN_OPTION, old ? ":" : "", old ? old : "");

	setenv("ASAN_OPTIONS", value, 1);
	free(value);
}

void luge_agent_preload(void)
{
	char *path = luge_agent_path();

	if (strchr(path, ':'))
		luge_fail(LUGE_EXIT_FAILURE,
			  "the loader cannot preload %s; install luge where the path has no colon",
			  path);
	/* The loader splits LD_PRELOAD at spaces, but not the search path. */
	if (strchr(path, ' ')) {
		append_to("LD_PRELOAD", luge_base_name(path));
		*strrchr(path, '/') = '\0';
		append_to("LD_LIBRARY_PATH", path);
	} else {
		append_to("LD_PRELOAD", path);
	}
	let_asan_follow_the_agent();
	free(path);
}
