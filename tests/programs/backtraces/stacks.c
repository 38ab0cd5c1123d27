/* Each scenario reaches target() in its own way. Only it, compare() and main() have sleds. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "trees/scenario.h"

enum {
	STACK_BYTES = 1 << 16,
	PAGE_BYTES = 4096,
	THREADS = 24, /* more than the agent has caches */
};

typedef void relay_function(void (*function)(void));
relay_function relay;

static atomic_long calls;
static atomic_bool done, is_raw;

TRACED void target(void)
{
	calls++;
}

UNTRACED static void near(void)
{
	target();
	KEEP();
}

TRACED int compare(const void *left, const void *right)
{
	calls++;
	return *(const int *)left - *(const int *)right;
}

UNTRACED void sorting(void)
{
	int numbers[] = {5, 3, 8, 1, 9, 2, 7};

	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare);
	printf("%ld\n", calls);
}

UNTRACED void two_ways(void)
{
	for (volatile int i = 0; i < 3; i++)
		relay(near);
	near();
	KEEP();
}

UNTRACED void often(void)
{
	for (volatile int i = 0; i < 20000; i++)
		relay(near);
}

UNTRACED static void descend(int levels)
{
	if (levels)
		descend(levels - 1);
	else
		near();
	KEEP();
}

UNTRACED void deep(void)
{
	descend(200);
}

UNTRACED static void handler(int signal)
{
	near();
	KEEP();
}

UNTRACED static void leave(int signal)
{
	near();
	puts("ok");
	exit(0);
}

UNTRACED static void handle(int signal, void (*function)(int), int flags)
{
	/* On ARM, qemu leaves out of the other kind of frame the mark that libunwind seeks. */
	flags |= SA_SIGINFO;
	CHECK(!sigaction(signal, &(struct sigaction){.sa_handler = function, .sa_flags = flags},
			 NULL));
}

UNTRACED void signalled(void)
{
	handle(SIGUSR1, handler, 0);
	raise(SIGUSR1);
	KEEP();
}

UNTRACED void signalled_aside(void)
{
	CHECK(!sigaltstack(&(stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES}, NULL));
	handle(SIGUSR1, handler, SA_ONSTACK);
	raise(SIGUSR1);
	KEEP();
}

UNTRACED static void traps_at_once(void)
{
	__builtin_trap();
}

UNTRACED void trapped(void)
{
	void (*volatile function)(void) = traps_at_once;

	handle(SIGILL, leave, 0);
	handle(SIGTRAP, leave, 0);
	function();
	KEEP();
}

/* The signals land anywhere: in malloc, in the loader, and in the trampolines. */
UNTRACED void sampled(void)
{
	handle(SIGALRM, handler, SA_RESTART);
	CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL));
	while (calls < 3000) {
		CHECK(!dlclose(dlopen("libfirst.so", RTLD_NOW)));
		near();
	}
	/* On 32-bit Arm, a stack is whole only if the signal lands in the program's own code. */
	for (long end = calls + 10; calls < end;)
		KEEP();
	CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
	printf("%ld\n", calls);
}

UNTRACED static void coroutine(void)
{
	near();
	KEEP();
}

UNTRACED void switched(void)
{
	static ucontext_t home, away;

	CHECK(!getcontext(&away));
	away.uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
	away.uc_link = &home;
	makecontext(&away, coroutine, 0);
	CHECK(!swapcontext(&home, &away));
}

UNTRACED static void *worker(void *argument)
{
	for (volatile int i = 0; i < 500; i++)
		near();
	return argument;
}

UNTRACED void threaded(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, worker, NULL));
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

/* More places than libunwind remembers, so that the caller is always reading tables. */
#define TIMES_4(code) code code code code
UNTRACED static void *churn(void *argument)
{
	while (!done) {
		TIMES_4(TIMES_4(TIMES_4(TIMES_4(compare(&argument, &argument);))))
	}
	return argument;
}

UNTRACED static void fork_children(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, churn, NULL));
	while (!calls)
		;
	for (int i = 0, status; i < 30; i++) {
		if (!(is_raw ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork())) {
			relay(near);
			_exit(0);
		}
		CHECK(wait(&status) > 0 && !status);
	}
	done = 1;
	CHECK(!pthread_join(thread, NULL));
}

UNTRACED void forked(void)
{
	fork_children();
	KEEP();
}

UNTRACED void cloned(void)
{
	is_raw = 1;
	fork_children();
	KEEP();
}

UNTRACED static void *visit(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_NOW);
	relay_function *function = handle ? (relay_function *)dlsym(handle, name) : NULL;

	CHECK(function);
	function(near);
	CHECK(!dlclose(handle));
	return (void *)function;
}

UNTRACED void reloaded(void)
{
	void *first = NULL, *other = NULL;

	for (volatile int i = 0; i < 3; i++) {
		first = visit("libfirst.so", "first");
		other = visit("libother.so", "other");
	}
	puts(first == other ? "same address" : "another address");
}

/* Its caller's frame is found through the saved frame pointer, and is named by the next word. */
UNTRACED static void corrupt(int word, uintptr_t value)
{
	volatile uintptr_t *frame = __builtin_frame_address(0);
	uintptr_t saved = frame[word];

	frame[word] = value;
	near();
	frame[word] = saved;
}

UNTRACED void corrupted(void)
{
	static char inside[2 * PAGE_BYTES] __attribute__((aligned(PAGE_BYTES)));
	char *forbidden = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const uintptr_t values[] = {
		0,
		1,
		UINTPTR_MAX - 20,
		UINTPTR_MAX / 3,
		(uintptr_t)forbidden,
		(uintptr_t)inside + PAGE_BYTES,
		(uintptr_t)inside + PAGE_BYTES - 11,
		(uintptr_t)__builtin_frame_address(0) - (4 << 20),
		(uintptr_t)qsort + 1,
		(uintptr_t)corrupted + 20,
	};

	CHECK(!mprotect(inside + PAGE_BYTES, PAGE_BYTES, PROT_NONE));
	for (size_t i = 0; i < 2 * sizeof(values) / sizeof(*values); i++)
		corrupt((int)(i % 2), values[i / 2]);
	CHECK(!mprotect(inside + PAGE_BYTES, PAGE_BYTES, PROT_READ | PROT_WRITE));
}

UNTRACED void inspected(void)
{
	char line[512];
	int is_loaded = 0;
	FILE *maps;

	near();
	for (int fd = 0; fd < 64; fd++) {
		if (fcntl(fd, F_GETFD) >= 0)
			printf("%d ", fd);
	}
	CHECK(!dlerror() && !dlsym(RTLD_DEFAULT, "unw_backtrace"));
	maps = fopen("/proc/self/maps", "r");
	CHECK(maps);
	while (fgets(line, sizeof(line), maps))
		is_loaded |= !!strstr(line, "/libunwind");
	fclose(maps);
	puts(is_loaded ? "\nlibunwind" : "\nnone");
}

static _Thread_local volatile int allocations;
void *__libc_malloc(size_t bytes);

UNTRACED void *malloc(size_t bytes)
{
	allocations++;
	return __libc_malloc(bytes);
}

UNTRACED static void *count_allocations(void *argument)
{
	near();
	CHECK(!allocations);
	return argument;
}

UNTRACED void frugal(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, count_allocations, NULL));
	CHECK(!pthread_join(thread, NULL));
}
