/* So many quick requests, and one in their middle that makes a great many calls and a mark. */
#include <luge.h>
#include <stdlib.h>

#include "check.h"

enum {
	SLOW_STEPS = 100000
};

TRACED void leaf(void)
{
	KEEP();
}

TRACED void step(void)
{
	leaf();
	KEEP();
}

TRACED void request(const char *key, int steps)
{
	for (int i = 0; i < steps; i++)
		step();
	if (*key == 'q')
		return;
	luge_mark("</script><img src=x>\x1b[2J\xff");
	usleep(1000);
	KEEP();
}

int main(int argc, char **argv)
{
	/* Otherwise the compiler makes a copy of request() for each, with no such argument. */
	const char *volatile slow = "<!--slow", *volatile quick = "quick";
	volatile int steps[] = {1, SLOW_STEPS};
	int count = argc == 2 ? atoi(argv[1]) : 0;

	for (int i = 0; i < count; i++) {
		if (i == count / 2)
			request(slow, steps[1]);
		request(quick, steps[0]);
	}
	puts("ok");
}
