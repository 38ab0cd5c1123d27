/*
 * Forks one child that outlives the next COUNT, which end in turn, and then a last one. Prints
 * their pids. It moves the second ring to "moved", and puts a file of its own in its place.
 * Usage: child_rings FOLDER COUNT
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "check.h"

TRACED void work(void)
{
	KEEP();
}

/* Returns once the child has its ring. */
UNTRACED static pid_t start_child(void)
{
	pid_t child = fork();

	if (!child) {
		work();
		raise(SIGSTOP);
	}
	CHECK(child > 0 && waitpid(child, NULL, WUNTRACED) == child);
	printf("%d\n", child);
	return child;
}

UNTRACED static void end_child(pid_t child)
{
	CHECK(!kill(child, SIGKILL) && waitpid(child, NULL, 0) == child);
}

UNTRACED static void replace_ring(const char *folder, pid_t child)
{
	char path[4096];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%d.luge", folder, child);
	CHECK(!rename(path, "moved"));
	file = fopen(path, "w");
	CHECK(file && !fclose(file));
}

int main(int argc, char **argv)
{
	pid_t lasting = start_child();

	CHECK(argc == 3);
	for (long i = 0; i < strtol(argv[2], NULL, 10); i++) {
		pid_t child = start_child();

		end_child(child);
		if (!i)
			replace_ring(argv[1], child);
	}
	end_child(lasting);
	end_child(start_child());
	return 0;
}
