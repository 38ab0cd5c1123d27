/*
 * For AArch64. A timer's handler unwinds to main from wherever it lands, until that has been each
 * instruction of an entry, a tail and an exit sled.
 */
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>
#include <ucontext.h>

#include "check.h"

enum {
	MAX_FRAMES = 32,
	/* Each function is two sleds of eight words, and the instruction that leaves it. */
	FUNCTION_WORDS = 17,
	/* A bit for each word, less the two that hold a function id. */
	INSTRUCTIONS = (1 << FUNCTION_WORDS) - 1 - (1 << 6) - (1 << 14),
};

static volatile uint32_t seen_in_leaf, seen_in_jumper;
static volatile sig_atomic_t is_armed;
static void *volatile address_in_main;

TRACED void leaf(void)
{
	KEEP();
}

TRACED void jumper(void)
{
	__attribute__((musttail)) return leaf();
}

UNTRACED static uint32_t bit_for(uintptr_t pc, void (*function)(void))
{
	uintptr_t word = (pc - (uintptr_t)function) / sizeof(uint32_t);

	return word < FUNCTION_WORDS ? 1U << word : 0;
}

UNTRACED static uintptr_t pc_of(const ucontext_t *context)
{
#ifdef __aarch64__
	return context->uc_mcontext.pc;
#else
	return 0;
#endif
}

UNTRACED static void sample(int signal, siginfo_t *info, void *context)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);

	while (count && frames[count - 1] != address_in_main)
		count--;
	CHECK(count);
	seen_in_leaf |= bit_for(pc_of(context), leaf);
	seen_in_jumper |= bit_for(pc_of(context), jumper);
	is_armed = 0;
}

/* The timer fires once at a time, so the loop advances however slow the handler is. */
UNTRACED static long profile(void)
{
	long calls = 0;

	address_in_main = __builtin_return_address(0);
	while ((seen_in_leaf & seen_in_jumper & INSTRUCTIONS) != INSTRUCTIONS) {
		is_armed = 1;
		CHECK(!setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL));
		for (; is_armed; calls++)
			jumper();
	}
	return calls;
}

UNTRACED int main(void)
{
	struct sigaction action = {.sa_sigaction = sample, .sa_flags = SA_SIGINFO};
	void *frame;

	backtrace(&frame, 1); /* loads the unwinder outside the handler */
	CHECK(!sigaction(SIGALRM, &action, NULL));
	printf("%ld\n", profile());
	return 0;
}
