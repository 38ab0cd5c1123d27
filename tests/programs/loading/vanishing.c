/* Replaces its own file with other bytes as it runs, and then forks a child that makes a call. */
#include <sys/wait.h>

#include "check.h"

TRACED void afterwards(void)
{
	KEEP();
}

int main(int argc, char **argv)
{
	FILE *replacement;

	CHECK(!unlink(argv[0]));
	replacement = fopen(argv[0], "w");
	CHECK(replacement && fputs("no program", replacement) >= 0 && !fclose(replacement));
	if (fork())
		wait(NULL);
	afterwards();
	return 0;
}
