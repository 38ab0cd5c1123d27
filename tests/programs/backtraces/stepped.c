/*
 * A thread passes every kind of sled. With an argument, it checks that backtrace() reaches the
 * thread's callers from each instruction on the way, and from inside the agent's slow path.
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "check.h"

enum {
	TRAP_FLAG = 0x100,
	MAX_FRAMES = 64,
	ROUNDS = 40,
};

static volatile bool checks, stepping;
static volatile long agent_steps, slow_walks;
static _Thread_local void *outer_address;

UNTRACED void plain(void)
{
	KEEP();
}

TRACED void leaf(void)
{
	__xray_customevent("x", 1);
}

TRACED void jumps_in(void)
{
	leaf();
}

TRACED void jumps_out(void)
{
	plain();
}

void (*volatile target)(void) = leaf;

TRACED void jumps_through_pointer(void)
{
	target();
}

TRACED void jumps_to_libc(void)
{
	pthread_testcancel();
}

UNTRACED static void check_walk(void)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);

	while (count && frames[count - 1] != outer_address)
		count--;
	CHECK(count);
}

/* The agent calls it on its own stack, as it gives a thread a ring. */
UNTRACED static int set_specific(pthread_key_t key, const void *value)
{
	if (outer_address) {
		check_walk();
		slow_walks++;
	}
	return pthread_setspecific(key, value);
}

/* The agent's calls cannot be interposed, so this changes its global offset table. */
UNTRACED static int divert_agent(struct dl_phdr_info *info, size_t size, void *original)
{
	for (int i = 0; i < info->dlpi_phnum && strstr(info->dlpi_name, "luge.so"); i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		void **words = (void **)(info->dlpi_addr + segment->p_vaddr);
		size_t count =
			segment->p_type == PT_GNU_RELRO ? segment->p_memsz / sizeof(*words) : 0;

		for (void **word = words; word < words + count; word++) {
			if (*word != original)
				continue;
			CHECK(!mprotect((char *)word - (uintptr_t)word % getpagesize(), 1,
					PROT_READ | PROT_WRITE));
			*word = (void *)set_specific;
		}
	}
	return 0;
}

UNTRACED static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	Dl_info place;

	/* An event sled has moved the stack pointer here, which its function's table cannot say. */
	if (memcmp((char *)registers[REG_RIP] - 5, "\x48\x8d\x64\x24\x80", 5) != 0)
		check_walk();
	agent_steps +=
		dladdr((void *)registers[REG_RIP], &place) && strstr(place.dli_fname, "luge.so");
	/* The agent's first system call blocks signals, and a blocked trap is fatal. */
	if (!stepping || !memcmp((void *)registers[REG_RIP], "\x0f\x05", 2))
		registers[REG_EFL] &= ~TRAP_FLAG;
	else
		registers[REG_EFL] |= TRAP_FLAG;
}

UNTRACED static void inner(void (*function)(void), bool steps)
{
	stepping = steps;
	if (steps)
		__asm__ volatile("int3" ::: "memory");
	function();
	stepping = false;
}

UNTRACED static void outer(void)
{
	outer_address = __builtin_return_address(0);
	for (int i = 0; i < ROUNDS; i++) {
		inner(jumps_in, checks && i == 1);
		inner(jumps_out, checks && i == 1);
		inner(jumps_through_pointer, checks && i == 1);
		inner(jumps_to_libc, checks && i == 1);
	}
	outer_address = NULL;
}

UNTRACED static void *start(void *argument)
{
	outer();
	KEEP();
	return argument;
}

UNTRACED int main(int argc, char **argv)
{
	struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
	pthread_t thread;
	void *frame;

	backtrace(&frame, 1); /* loads the unwinder outside the handler */
	checks = argc > 1;
	if (checks)
		dl_iterate_phdr(divert_agent, dlsym(RTLD_NEXT, "pthread_setspecific"));
	CHECK(!checks || !sigaction(SIGTRAP, &action, NULL));
	CHECK(!pthread_create(&thread, NULL, start, NULL) && !pthread_join(thread, NULL));
	printf("%ld %ld\n", agent_steps, slow_walks);
	return 0;
}
