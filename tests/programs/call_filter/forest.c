/* The same varied calls in every run, to compare a filtered recording with a full one. */
#include <luge.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "check.h"

#define FIXED __attribute__((weak)) TRACED

static __thread unsigned state;
static __thread jmp_buf *catcher;
static long rounds;
static int is_plain; /* nothing but calls and returns */

void branch(int depth);

UNTRACED static unsigned roll(unsigned sides)
{
	state = state * 1103515245 + 12345;
	return (state >> 16) % sides;
}

FIXED void leaf(void)
{
	KEEP();
}

FIXED void loop(void)
{
	for (int i = 0; i < 40; i++)
		leaf();
	KEEP();
}

FIXED void jumper(int depth)
{
	branch(depth);
}

FIXED void root(int depth)
{
	branch(depth);
	luge_mark("in-root");
	KEEP();
}

FIXED void guard(int depth)
{
	jmp_buf here, *outer = catcher;

	catcher = &here;
	if (!setjmp(here))
		branch(depth);
	catcher = outer;
}

FIXED void interrupted(void)
{
	raise(SIGUSR1);
	luge_mark("handled");
	KEEP();
}

FIXED void branch(int depth)
{
	static void (*const kinds[])(int) = {branch, jumper, root, guard};

	for (unsigned left = depth ? 1 + roll(3) : 0; left; left--) {
		unsigned choice = roll(24);

		if (is_plain)
			kinds[choice % 2](depth - 1);
		else if (choice < 16)
			kinds[choice % 4](depth - 1);
		else if (choice == 16 && catcher)
			longjmp(*catcher, 1);
		else if (choice == 17)
			loop();
		else if (choice == 18)
			interrupted();
		else
			leaf();
	}
	KEEP();
}

FIXED void handle(int number)
{
	(void)number;
	root(0);
	leaf();
	KEEP();
}

FIXED void doze(void)
{
	luge_mark("dozing");
	leaf();
	usleep(30000);
	KEEP();
}

FIXED void *work(void *seed)
{
	stack_t stack = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};

	CHECK(!sigaltstack(&stack, NULL));
	state = (unsigned)(long)seed;
	for (long i = 0; i < rounds; i++) {
		branch(5);
		if (i == rounds / 2)
			luge_mark("outside");
	}
	return NULL;
}

/* ROUNDS, and then "exit", "kill", "plain", "doze" or "wait", which waits for a line of input. */
int main(int argc, char **argv)
{
	struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
	pthread_t thread;

	CHECK(argc == 3 && !sigaction(SIGUSR1, &action, NULL));
	rounds = atol(argv[1]);
	is_plain = *argv[2] == 'p';
	CHECK(!pthread_create(&thread, NULL, work, (void *)1) && !pthread_join(thread, NULL));
	if (*argv[2] == 'd')
		doze();
	work((void *)2);
	if (*argv[2] == 'k')
		raise(SIGKILL);
	if (*argv[2] == 'w') {
		CHECK(dprintf(1, "%d\n", getpid()) > 0 && getchar() != EOF);
		work((void *)3);
	}
	return 0;
}
