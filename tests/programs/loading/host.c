/* Loads, runs and unloads the plugins that its arguments name. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "processes/scenario.h"

#define STEPS 10
#define ROUNDS 100
#define CHILDREN 20
#define MAX_THREADS 8

/* Returns where the plugin was. */
UNTRACED static void *use(const char *name)
{
	void *plugin = dlopen(name, RTLD_NOW);
	void *run;

	CHECK(plugin);
	run = dlsym(plugin, "run");
	CHECK(run && ((int (*)(int))run)(STEPS) == STEPS);
	CHECK(!dlclose(plugin));
	return run;
}

UNTRACED static void in_turn(char **names)
{
	for (; *names; names++)
		dprintf(STDOUT_FILENO, "%p ", use(*names));
}

UNTRACED static void *use_often(void *name)
{
	for (int i = 0; i < ROUNDS; i++)
		use(name);
	return NULL;
}

LEAF(in_child)

UNTRACED static void run_threads(char **names, int children)
{
	pthread_t threads[MAX_THREADS];
	int count = 0;

	for (; names[count]; count++)
		CHECK(!pthread_create(&threads[count], NULL, use_often, names[count]));
	while (children--) {
		pid_t child = fork();

		if (!child) {
			repeat(in_child, STEPS);
			_exit(0);
		}
		await_success(child);
	}
	while (count--)
		CHECK(!pthread_join(threads[count], NULL));
}

UNTRACED static void at_once(char **names)
{
	run_threads(names, 0);
}

UNTRACED static void with_forks(char **names)
{
	run_threads(names, CHILDREN);
}

UNTRACED static void in_a_child(char **names)
{
	pid_t child = fork();

	use(names[!child]);
	if (!child)
		exit(0);
	await_success(child);
}

/* As when a plugin is rebuilt while its host runs. */
UNTRACED static void replace(char **names)
{
	use(names[0]);
	CHECK(!rename(names[1], names[0]));
	use(names[0]);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"in_turn", in_turn},       {"at_once", at_once}, {"with_forks", with_forks},
		{"in_a_child", in_a_child}, {"replace", replace}, {0},
	};

	CHECK(argc > 1);
	play(scenarios, argv);
	return 0;
}
