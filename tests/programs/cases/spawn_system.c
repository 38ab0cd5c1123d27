// posix_spawn of itself (instrumented), then system() and popen() of a plain shell.
// native: a guest cannot exec another without binfmt_misc
// exit: 0
// calls: spawn_parent=300 spawn_child=1000
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "check.h"

static volatile long n;

TRACED void spawn_parent(void)
{
	n++;
}

TRACED void spawn_child(void)
{
	n++;
}

int main(int argc, char **argv)
{
	char self[4096] = "", line[64] = "";
	int st;
	pid_t p;
	if (argc > 1) {
		for (int i = 0; i < 1000; i++)
			spawn_child();
		return n == 1000 ? 7 : 1;
	}
	CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
	for (int i = 0; i < 100; i++)
		spawn_parent();
	CHECK(!posix_spawn(&p, self, NULL, NULL, (char *[]){self, "child", NULL}, environ));
	CHECK(waitpid(p, &st, 0) == p && WIFEXITED(st) && WEXITSTATUS(st) == 7);
	for (int i = 0; i < 100; i++)
		spawn_parent();
	st = system("exit 3");
	CHECK(WIFEXITED(st) && WEXITSTATUS(st) == 3);
	FILE *f = popen("echo hello", "r");
	CHECK(f && fgets(line, sizeof line, f) && !strcmp(line, "hello\n") && !pclose(f));
	for (int i = 0; i < 100; i++)
		spawn_parent();
	CHECK(n == 300);
	puts("ok");
}
