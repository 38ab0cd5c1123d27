/* Forks twenty children without waiting, so that the parent runs on while each one starts. */
#include <sys/wait.h>

#include "check.h"

TRACED void serve(void)
{
	KEEP();
}

TRACED void prefork(void)
{
	for (int i = 0; i < 20; i++) {
		if (!fork()) {
			serve();
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
}

int main(void)
{
	prefork();
	puts("ok");
}
