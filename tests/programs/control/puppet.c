/* Obeys one command a line from standard input, and answers each with a number once it is done. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>

#include "check.h"

enum {
	SPINNERS = 3,
	ROUNDS = 100
};

static pthread_t spinners[SPINNERS];
static atomic_bool should_rest;
static void (*plug)(void);

TRACED void alpha(void)
{
	KEEP();
}

TRACED void beta(void)
{
	KEEP();
}

TRACED uint64_t scramble(uint64_t value, uint64_t salt)
{
	KEEP();
	return value * 31 + salt;
}

TRACED uint64_t relay(uint64_t value, uint64_t salt)
{
	__attribute__((musttail)) return scramble(value + 1, salt);
}

TRACED double halve(double value)
{
	KEEP();
	return value / 2;
}

TRACED void churn(uint64_t seed)
{
	for (uint64_t i = 0; i < ROUNDS; i++) {
		CHECK(relay(seed, i) == (seed + 1) * 31 + i);
		CHECK(halve((double)(2 * i)) == (double)i);
	}
}

UNTRACED static void *spin(void *unused)
{
	for (uint64_t seed = 0; !should_rest; seed++)
		churn(seed);
	return unused;
}

UNTRACED static void answer(int number)
{
	dprintf(STDOUT_FILENO, "%d\n", number);
}

UNTRACED static void *serve(void *unused);

TRACED void hold(void) /* NOLINT(misc-no-recursion) */
{
	serve(NULL);
	KEEP();
}

UNTRACED static void work(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		alpha();
		beta();
		if (plug)
			plug();
	}
}

UNTRACED static void load(void)
{
	void *library = dlopen("./libplug.so", RTLD_NOW);

	CHECK(library);
	plug = (void (*)(void))dlsym(library, "plug");
}

/* The child takes the commands until it ends. */
UNTRACED static void fork_and_wait(void)
{
	pid_t child = fork();
	int status;

	CHECK(child >= 0);
	CHECK(!child || (waitpid(child, &status, 0) == child && !status));
}

UNTRACED static void hand_over(void)
{
	pthread_t heir;

	CHECK(!pthread_create(&heir, NULL, serve, NULL));
	pthread_exit(NULL);
}

UNTRACED static void start_spinners(void)
{
	for (int i = 0; i < SPINNERS; i++)
		CHECK(!pthread_create(&spinners[i], NULL, spin, NULL));
}

UNTRACED static void join_spinners(void)
{
	should_rest = true;
	for (int i = 0; i < SPINNERS; i++)
		CHECK(!pthread_join(spinners[i], NULL));
}

UNTRACED static void close_descriptors(void)
{
	closefrom(STDERR_FILENO + 1);
}

UNTRACED static void block_signals(void)
{
	sigset_t all;

	sigfillset(&all);
	CHECK(!pthread_sigmask(SIG_BLOCK, &all, NULL));
}

UNTRACED static void await_signal(void)
{
	sigset_t all;

	sigfillset(&all);
	answer(0);
	answer(sigwaitinfo(&all, NULL));
}

static const struct {
	const char *name;
	void (*run)(void);
} commands[] = {
	{"work", work},           {"hold", hold},
	{"load", load},           {"fork", fork_and_wait},
	{"leave", hand_over},     {"spin", start_spinners},
	{"rest", join_spinners},  {"close", close_descriptors},
	{"block", block_signals}, {"await", await_signal},
};

/* Answers with the pid when it is ready for a command. */
UNTRACED static void *serve(void *unused) /* NOLINT(misc-no-recursion) */
{
	char name[16];

	while (answer(getpid()), scanf("%15s", name) == 1 && strcmp(name, "return") != 0) {
		size_t i = 0;

		while (strcmp(name, commands[i].name) != 0)
			CHECK(++i < sizeof(commands) / sizeof(commands[0]));
		commands[i].run();
	}
	return unused;
}

UNTRACED int main(void)
{
	serve(NULL);
	return 0;
}
