/* Library calls in children, signal handlers, coroutines and threads that run no traced code. */
#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "libcalls/libcalls.h"

TRACED static void nap(void)
{
	CHECK(!usleep(0));
}

UNTRACED static void await_child(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && !status);
}

TRACED static void forked(void)
{
	pid_t child = fork();

	if (!child) {
		nap();
		_exit(0);
	}
	await_child(child);
	/* This one runs no traced function, and so gets no trace. */
	child = fork();
	if (!child)
		_exit(usleep(0));
	await_child(child);
}

TRACED static void vforked(void)
{
	pid_t child = vfork(); /* NOLINT: it is what is tested */

	if (!child)
		_exit(usleep(0)); /* NOLINT(clang-analyzer-unix.Vfork) */
	await_child(child);
	nap();
}

static sigjmp_buf escape;

TRACED static void nap_in_handler(int number)
{
	nap();
	if (number == SIGUSR2)
		siglongjmp(escape, 1);
}

UNTRACED static void suspend_until(int number)
{
	sigset_t set;

	signal(number, nap_in_handler);
	sigemptyset(&set);
	sigaddset(&set, number);
	CHECK(!sigprocmask(SIG_BLOCK, &set, NULL) && !raise(number));
	sigemptyset(&set);
	CHECK(sigsuspend(&set) == -1 && errno == EINTR);
}

TRACED static void signalled(void)
{
	suspend_until(SIGUSR1);
	if (!sigsetjmp(escape, 1))
		suspend_until(SIGUSR2);
	nap();
	KEEP();
}

#ifdef __x86_64__
#define TRAP_FLAG 0x100

static pthread_mutex_t outer_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t inner_mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile sig_atomic_t is_stepping, steps, lost_walks;
static void *return_to_main;

TRACED static int take_outer(void)
{
	return pthread_mutex_lock(&outer_mutex);
}

TRACED static int take_inner(void)
{
	return pthread_mutex_lock(&inner_mutex);
}

TRACED static void after(void)
{
	KEEP();
}

UNTRACED static void on_step(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	void *frames[32];
	int count = backtrace(frames, 32);

	/* The agent's slow path blocks signals, and a blocked trap is fatal. */
	if (is_stepping && memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) != 0)
		registers[REG_EFL] |= TRAP_FLAG;
	else
		registers[REG_EFL] &= ~TRAP_FLAG;
	while (count && frames[count - 1] != return_to_main)
		count--;
	lost_walks += !count;
	steps++;
	CHECK(!take_inner() && !pthread_mutex_unlock(&inner_mutex));
}

UNTRACED static void *idle(void *nothing)
{
	return nothing;
}

/* At every instruction of some library calls, a handler unwinds and tail-calls another. */
TRACED static void stepped(void)
{
	struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
	pthread_t thread;

	return_to_main = __builtin_return_address(0);
	CHECK(!sigaction(SIGTRAP, &action, NULL));
	for (int round = 0; round < 8; round++) {
		is_stepping = true;
		__asm__ volatile("int3" ::: "memory");
		CHECK(!take_outer() && !pthread_mutex_unlock(&outer_mutex));
		after();
		CHECK(fsync(INT_MAX) == -1 && errno == EBADF);
		is_stepping = false;
		/* Among threads, a lock is taken in another way. */
		if (round == 3)
			CHECK(!pthread_create(&thread, NULL, idle, NULL));
	}
	CHECK(steps > 1000 && !lost_walks);
	printf("steps %d\n", steps);
}
#else
#define stepped NULL
#endif

/* Calls usleep(0) with the stack pointer at the very top of a stack. */
UNTRACED static void nap_at(char *top)
{
#ifdef __x86_64__
	__asm__ volatile("mov %%rsp, %%rbx; mov %0, %%rsp; xor %%edi, %%edi; call usleep@PLT;"
			 "mov %%rbx, %%rsp"
			 : "+a"(top)
			 :
			 : "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "memory");
#elif defined(__aarch64__)
	register char *first __asm__("x0") = top;

	__asm__ volatile("mov x19, sp; mov sp, x0; mov x0, #0; bl usleep; mov sp, x19"
			 : "+r"(first)
			 :
			 : "x19", "x30", "memory");
#else
	(void)top;
#endif
}

TRACED static void at_stack_top(void)
{
	const size_t bytes = 256 << 10, guard_bytes = 64 << 10;
	char *stack =
		mmap(NULL, bytes + guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(stack != MAP_FAILED && !mprotect(stack, bytes, PROT_READ | PROT_WRITE));
	nap_at(stack + bytes);
	nap_at(stack + bytes);
	KEEP();
}

UNTRACED static void *nap_untraced(void *nothing)
{
	CHECK(!usleep(0));
	return nothing;
}

TRACED static void untraced_thread(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, nap_untraced, NULL) && !pthread_join(thread, NULL));
}

UNTRACED static int poll_often(void *nothing)
{
	char byte;

	for (int i = 0; i < 50000; i++)
		CHECK(read(-1, &byte, 1) < 0);
	return nothing != NULL;
}

/* The child runs beside its parent, with the same thread-local variables. */
TRACED static void cloned(void)
{
	static _Alignas(16) char stack[1 << 18];
	pid_t tid = 0, child = clone(poll_often, stack + sizeof(stack),
				     CLONE_VM | CLONE_PARENT_SETTID | SIGCHLD, NULL, &tid);

	CHECK(child > 0 && tid == child);
	for (int i = 0; i < 100; i++)
		nap();
	await_child(child);
}

SCENES(SCENE(forked), SCENE(vforked), SCENE(cloned), SCENE(signalled), SCENE(stepped),
       SCENE(at_stack_top), SCENE(untraced_thread))
