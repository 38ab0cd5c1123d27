#include "lib/launch/libraries.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

/* A line is "NAME => PATH (ADDRESS)", or has no arrow if the name is a path. */
static void add_line(luge_file_names *paths, const char *line)
{
	const char *arrow = strstr(line, " => "), *end = strrchr(line, '(');
	const char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");

	if (end && end > path + 1 && memchr(path, '/', (size_t)(end - path)))
		*LUGE_PUSH(paths) = luge_xasprintf("%.*s", (int)(end - path - 1), path);
}

/* It asks luge's own loader: the one that a file names could be any program. Returns 0 on failure.
 */
static pid_t start_loader(const char *program, int output)
{
	posix_spawn_file_actions_t actions;
	Dl_info loader;
	pid_t pid = 0;

	if (!dladdr((void *)getauxval(AT_BASE), &loader) || posix_spawn_file_actions_init(&actions))
		return 0;
	if (posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
	    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ||
	    posix_spawn(&pid, loader.dli_fname, &actions, NULL,
			(char *[]){(char *)loader.dli_fname, "--list", (char *)program, NULL},
			environ))
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

void luge_libraries_list(const char *program, luge_file_names *paths)
{
	char *line = NULL;
	size_t capacity = 0;
	int ends[2];
	FILE *listing;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	pid = start_loader(program, ends[1]);
	close(ends[1]);
	listing = luge_check_alloc(fdopen(ends[0], "r"));
	while (getline(&line, &capacity, listing) > 0)
		add_line(paths, line);
	fclose(listing);
	free(line);
	if (pid)
		waitpid(pid, NULL, 0);
}
