/*
 * Does one step for each line of its input, and answers with a number. Its arguments are steps to
 * take first.
 */
#include <dlfcn.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "check.h"

enum {
	ROUNDS = 100,
	NOBODY = 65534,
	SHORT_JUMP = 0xeb,
};

extern int __xray_patch(void) __attribute__((weak));
extern int __xray_unpatch(void) __attribute__((weak));

static sem_t asked, answered, caught, released;
static volatile int is_caught;

TRACED int inner(int value)
{
	KEEP();
	return value + 1;
}

TRACED int outer(int value)
{
	value = inner(value);
	KEEP();
	return value;
}

TRACED void emit(const char *text)
{
/* clang 14 crashes on an event whose operands are in their registers already. */
#if defined(__clang__) && __clang_major__ > 14
	__xray_customevent(text, strlen(text));
#endif
	KEEP();
}

TRACED void nap(void)
{
	usleep(2000);
	KEEP();
}

UNTRACED static int work(void)
{
	int value = 0;

	while (value < ROUNDS)
		value = outer(value);
	return value;
}

UNTRACED static void *serve(void *argument)
{
	for (;;) {
		while (sem_wait(&asked))
			;
		work();
		sem_post(&answered);
	}
	return argument;
}

UNTRACED static int work_on_thread(void)
{
	static pthread_t thread;

	CHECK(thread || !pthread_create(&thread, NULL, serve, NULL));
	sem_post(&asked);
	while (sem_wait(&answered))
		;
	return 0;
}

UNTRACED static void linger_if_in_agent(int signal, siginfo_t *details, void *context)
{
	Dl_info place;

	if (is_caught ||
	    !dladdr((void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], &place) ||
	    !strstr(place.dli_fname, "libluge"))
		return;
	is_caught = signal && details;
	sem_post(&caught);
	while (sem_wait(&released))
		;
}

UNTRACED static void *work_until_caught(void *argument)
{
	while (!is_caught)
		work();
	return argument;
}

/* Starts a thread, and leaves it in a signal handler that has interrupted the agent; or ends it. */
UNTRACED static int catch_in_agent(void)
{
	static pthread_t thread;

	if (thread)
		return sem_post(&released) || pthread_join(thread, NULL);
	sigaction(SIGUSR2,
		  &(struct sigaction){.sa_sigaction = linger_if_in_agent, .sa_flags = SA_SIGINFO},
		  NULL);
	CHECK(!pthread_create(&thread, NULL, work_until_caught, NULL));
	while (sem_trywait(&caught)) {
		pthread_kill(thread, SIGUSR2);
		usleep(100);
	}
	return 0;
}

/* The child takes the next steps, and its parent goes on once it has ended. */
UNTRACED static int hand_over(void)
{
	pid_t child = fork();
	int status;

	CHECK(!child || (waitpid(child, &status, 0) == child && !status));
	return getpid();
}

UNTRACED static int call_plugin(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);

	CHECK(plugin);
	return ((int (*)(void))dlsym(plugin, "plug"))();
}

UNTRACED static int filter_nothing(void)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow});
}

UNTRACED static int step(const char *name)
{
	if (!strcmp(name, "work"))
		return work();
	if (!strcmp(name, "thread"))
		return work_on_thread();
	if (!strcmp(name, "fork"))
		return hand_over();
	if (!strcmp(name, "catch"))
		return catch_in_agent();
	if (name[0] == '/')
		return call_plugin(name);
	if (!strcmp(name, "is_on"))
		return *(volatile uint8_t *)inner != SHORT_JUMP;
	if (!strcmp(name, "llvm_patch"))
		return __xray_patch();
	if (!strcmp(name, "llvm_unpatch"))
		return __xray_unpatch();
	if (!strcmp(name, "has_setting"))
		return !!getenv("LUGE_MODE");
	if (!strcmp(name, "emit"))
		emit("hello");
	else if (!strcmp(name, "nap"))
		nap();
	else if (!strcmp(name, "close_all"))
		for (int fd = 3; fd < 1024; fd++)
			close(fd);
	else if (!strcmp(name, "seccomp"))
		CHECK(!filter_nothing());
	else if (!strcmp(name, "nobody"))
		CHECK(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	else if (!strcmp(name, "undumpable"))
		CHECK(!prctl(PR_SET_DUMPABLE, 0));
	else if (!strcmp(name, "no_descriptors"))
		CHECK(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}));
	else if (!strcmp(name, "leave"))
		pthread_exit(NULL);
	else if (!strcmp(name, "exit"))
		exit(0);
	else
		CHECK(!"a known step");
	return 0;
}

UNTRACED static void obey(int signal)
{
	char line[4096];

	(void)signal;
	for (dprintf(1, "%d\n", getpid()); fgets(line, sizeof(line), stdin);) {
		line[strcspn(line, "\n")] = '\0';
		dprintf(1, "%d\n", step(line));
	}
}

UNTRACED int main(int argc, char **argv)
{
	/* Where Yama is on, luge is no ancestor of this process. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (argc > 1 && !strcmp(argv[1], "in_handler")) {
		signal(SIGUSR1, obey);
		return raise(SIGUSR1);
	}
	if (argc > 1 && !strcmp(argv[1], "in_coroutine")) {
		char stack[1 << 16];
		ucontext_t context;

		getcontext(&context);
		context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
		context.uc_link = NULL;
		makecontext(&context, (void (*)(void))obey, 1, 0);
		return setcontext(&context);
	}
	for (int i = 1; i < argc; i++)
		step(argv[i]);
	obey(0);
	return 0;
}
