/* Scenes for the sampled clock. Usage: sampled SCENE. Each prints what it has measured itself. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "../check.h"

enum {
	MILLISECOND = 1000000,
	ROUNDS = 40000,
	REQUESTS = 2000,
	THREADS = 1000,
};

static volatile unsigned long sink;

UNTRACED static long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000L * MILLISECOND + time.tv_nsec;
}

UNTRACED static void nap(long ns)
{
	CHECK(!nanosleep(&(struct timespec){.tv_nsec = ns}, NULL));
}

UNTRACED static void compute(int steps)
{
	unsigned long x = sink;

	while (steps--)
		x = (x ^ x >> 7) * 1664525 + 1;
	sink = x;
}

TRACED void tiny(void)
{
	KEEP();
}

TRACED void light(void)
{
	compute(500);
	KEEP();
}

TRACED void heavy(void)
{
	compute(1500);
	KEEP();
}

TRACED void mix(int rounds)
{
	while (rounds--) {
		light();
		heavy();
	}
	KEEP();
}

UNTRACED static void shares(void)
{
	mix(ROUNDS);
}

TRACED void fetch(int stalls)
{
	if (stalls)
		nap(200 * MILLISECOND);
	tiny();
	KEEP();
}

TRACED void request(int stalls)
{
	light();
	fetch(stalls);
	heavy();
	KEEP();
}

UNTRACED static void stall(void)
{
	for (int i = 0; i < REQUESTS; i++) {
		long start_ns = now_ns();

		request(i == REQUESTS / 2);
		if (i == REQUESTS / 2)
			printf("%ld\n", now_ns() - start_ns);
	}
}

TRACED void spin(long ns)
{
	for (long end_ns = now_ns() + ns; now_ns() < end_ns;)
		KEEP();
}

TRACED void nested(long ns)
{
	spin(ns);
	KEEP();
}

TRACED void jumping(long ns)
{
	tiny();
	spin(ns);
}

/* Prints the most that the calls of each function can have taken in all. */
UNTRACED static void timed(void)
{
	void (*const functions[])(long) = {nested, jumping};
	long totals_ns[2] = {0};

	for (int i = 0; i < 2 * REQUESTS; i++) {
		long start_ns;

		mix(2);
		start_ns = now_ns();
		functions[i % 2](5000);
		totals_ns[i % 2] += now_ns() - start_ns;
	}
	printf("%ld %ld\n", totals_ns[0], totals_ns[1]);
}

UNTRACED static int helper_id(void)
{
	DIR *tasks = opendir("/proc/self/task");
	int id = 0;

	CHECK(tasks);
	for (struct dirent *task; (task = readdir(tasks));) {
		long number = strtol(task->d_name, NULL, 10);

		id = number && number != getpid() ? (int)number : id;
	}
	closedir(tasks);
	CHECK(id);
	return id;
}

UNTRACED static long times_helper_slept(void)
{
	static const char key[] = "voluntary_ctxt_switches:";
	char line[256];
	long count = -1;
	FILE *status;

	snprintf(line, sizeof(line), "/proc/self/task/%d/status", helper_id());
	status = fopen(line, "r");
	CHECK(status);
	while (fgets(line, sizeof(line), status)) {
		if (!strncmp(line, key, strlen(key)))
			count = strtol(line + strlen(key), NULL, 10);
	}
	fclose(status);
	return count;
}

TRACED void rest(void)
{
	long before;

	nap(100 * MILLISECOND);
	before = times_helper_slept();
	nap(200 * MILLISECOND);
	printf("%ld ", times_helper_slept() - before);
}

/* Prints how often the helper woke in a rest, that rest's time, and how often it woke after it. */
UNTRACED static void idle(void)
{
	long start_ns, before;

	mix(ROUNDS / 10);
	start_ns = now_ns();
	rest();
	printf("%ld ", now_ns() - start_ns);
	before = times_helper_slept();
	mix(ROUNDS);
	printf("%ld\n", times_helper_slept() - before);
}

UNTRACED static void starved(void)
{
	cpu_set_t one;

	mix(ROUNDS / 10);
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	CHECK(!sched_setaffinity(0, sizeof(one), &one));
	CHECK(!sched_setaffinity(helper_id(), sizeof(one), &one));
	CHECK(!sched_setscheduler(helper_id(), SCHED_IDLE, &(struct sched_param){0}));
	mix(ROUNDS);
}

/* A child holds the helper, but not for ever, since that may have a lock. Returns the child. */
UNTRACED static pid_t hold_helper(void)
{
	int helper = helper_id(), ends[2];
	pid_t child;
	char byte;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	CHECK(!pipe(ends));
	child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
	if (!child) {
		CHECK(!ptrace(PTRACE_SEIZE, helper, 0, 0) &&
		      !ptrace(PTRACE_INTERRUPT, helper, 0, 0));
		CHECK(write(ends[1], "", 1) == 1);
		sleep(2);
		_exit(0);
	}
	CHECK(!close(ends[1]) && read(ends[0], &byte, 1) == 1);
	return child;
}

/* There are samples during its first sleep, and none during its second. */
TRACED pid_t oversleep(void (*finish)(void))
{
	pid_t holder;

	nap(20 * MILLISECOND);
	holder = hold_helper();
	nap(200 * MILLISECOND);
	finish();
	return holder;
}

UNTRACED static void hold_during_sleep(void (*finish)(void))
{
	pid_t holder;

	/* A thread's first wait takes the slow path, where it would find the helper starved. */
	tiny();
	nap(5 * MILLISECOND);
	mix(ROUNDS / 10);
	holder = oversleep(finish);
	CHECK(!kill(holder, SIGKILL) && waitpid(holder, NULL, 0) == holder);
	mix(ROUNDS / 10);
}

/* The agent answers XRay's API in a pause. */
UNTRACED static void enter_agent(void)
{
	size_t (*count_objects)(void) = (size_t (*)(void))dlsym(RTLD_DEFAULT, "__xray_num_objects");

	CHECK(count_objects);
	count_objects();
}

UNTRACED static void held_until_event(void)
{
	hold_during_sleep(tiny);
}

UNTRACED static void held_until_pause(void)
{
	hold_during_sleep(enter_agent);
}

UNTRACED static void *work(void *barrier)
{
	pthread_barrier_wait(barrier);
	mix(ROUNDS / THREADS);
	return NULL;
}

UNTRACED static void crowd(void)
{
	static pthread_t threads[THREADS];
	pthread_barrier_t barrier;
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, (size_t)256 * 1024);
	pthread_barrier_init(&barrier, NULL, THREADS);
	mix(ROUNDS / THREADS);
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], &small, work, &barrier));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

UNTRACED static void forked(void)
{
	int status;

	mix(ROUNDS / 10);
	if (!fork()) {
		printf("%d\n", getpid());
		mix(ROUNDS);
		return;
	}
	CHECK(wait(&status) > 0 && !status);
}

UNTRACED static void killed(void)
{
	mix(ROUNDS);
	raise(SIGKILL);
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{"shares", shares},
	{"stall", stall},
	{"timed", timed},
	{"idle", idle},
	{"starved", starved},
	{"held_until_event", held_until_event},
	{"held_until_pause", held_until_pause},
	{"crowd", crowd},
	{"forked", forked},
	{"killed", killed},
};

UNTRACED int main(int argc, char **argv)
{
	size_t i = 0;

	CHECK(argc == 2);
	while (strcmp(argv[1], scenes[i].name) != 0)
		CHECK(++i < sizeof(scenes) / sizeof(scenes[0]));
	scenes[i].play();
	return 0;
}
