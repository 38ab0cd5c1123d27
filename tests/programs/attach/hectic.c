/*
 * Its threads fork, change their user, load the plugin that the argument names, and signal each
 * other, all without rest. No signal may be lost. SIGTERM ends it.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "check.h"

enum {
	PAUSE_US = 300,
};

static atomic_bool is_over;
static atomic_long signal_count;
static const char *plugin_path;
static pthread_t main_thread;

TRACED void count_signal(int signal)
{
	signal_count += signal == SIGRTMIN;
}

TRACED void fork_once(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		count_signal(0);
		_exit(0);
	}
	CHECK(waitpid(child, &status, 0) == child && !status);
}

TRACED void change_user(void)
{
	CHECK(!seteuid(geteuid()));
}

TRACED void load_plugin(void)
{
	void *plugin = dlopen(plugin_path, RTLD_NOW);

	CHECK(plugin && ((int (*)(void))dlsym(plugin, "plug"))() == 7 && !dlclose(plugin));
}

TRACED void send_signal(void)
{
	long before = signal_count;

	CHECK(!pthread_kill(main_thread, SIGRTMIN));
	while (signal_count == before)
		usleep(PAUSE_US);
}

UNTRACED static void *repeat(void *job)
{
	for (; !is_over; usleep(PAUSE_US))
		((void (*)(void))job)();
	return NULL;
}

UNTRACED static void end(int signal)
{
	is_over = signal;
}

UNTRACED int main(int argc, char **argv)
{
	void (*const jobs[])(void) = {fork_once, change_user, load_plugin, send_signal};
	pthread_t threads[sizeof(jobs) / sizeof(*jobs)];

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	plugin_path = argv[argc - 1];
	main_thread = pthread_self();
	signal(SIGTERM, end);
	signal(SIGRTMIN, count_signal);
	for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++)
		CHECK(!pthread_create(&threads[i], NULL, repeat, (void *)jobs[i]));
	dprintf(1, "%d\n", getpid());
	for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++)
		CHECK(!pthread_join(threads[i], NULL));
	dprintf(1, "ok\n");
	return 0;
}
