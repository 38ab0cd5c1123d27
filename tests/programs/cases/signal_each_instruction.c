// Single-steps through traced calls. First the handler unwinds to main at each instruction. Then,
// for every N, it makes traced calls at the Nth: one, or enough to go round a small ring.
// slow: yes
// arch: x86_64 (it steps with the trap flag)
// exit: 0
// calls: stepped_outer=@ stepped_inner=@ interrupting=@
#include <execinfo.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <ucontext.h>

#include "check.h"

enum {
	TRAP_FLAG = 0x100,
	MAX_FRAMES = 32,
	EVERY_STEP = -1
};

static volatile long steps, chosen_step, burst, interruptions, outer_calls;
static volatile bool stepping;
/* step_through() first, then main and its callers. */
static void *outer_frames[MAX_FRAMES];
static int outer_count;

TRACED void interrupting(void)
{
	interruptions++;
}

TRACED void stepped_inner(void)
{
	KEEP();
}

TRACED void stepped_outer(void)
{
	outer_calls++;
	stepped_inner();
}

UNTRACED static bool unwinds_to_main(void)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);
	int shared = outer_count - 1;

	return count > shared && !memcmp((void *)&frames[count - shared], (void *)&outer_frames[1],
					 shared * sizeof(void *));
}

UNTRACED static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	/* The agent's first system call blocks signals, and a blocked trap is fatal. */
	if (!stepping || !memcmp((void *)registers[REG_RIP], "\x0f\x05", 2))
		registers[REG_EFL] &= ~TRAP_FLAG;
	else
		registers[REG_EFL] |= TRAP_FLAG;
	if (chosen_step == EVERY_STEP)
		CHECK(unwinds_to_main());
	if (steps++ != chosen_step)
		return;
	for (long i = 0; i < burst; i++)
		interrupting();
	registers[REG_EFL] &= ~TRAP_FLAG;
}

UNTRACED static void step_through(void)
{
	outer_count = backtrace(outer_frames, MAX_FRAMES);
	CHECK(outer_count > 2);
	steps = 0;
	stepping = true;
	__asm__ volatile("int3" ::: "memory");
	stepped_outer();
	stepping = false;
	KEEP();
}

int main(void)
{
	struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
	long longest = 0;

	CHECK(!sigaction(SIGTRAP, &action, NULL));
	/* Several times, since the slow path cuts some of the walks short. */
	chosen_step = EVERY_STEP;
	for (int i = 0; i < 8; i++) {
		step_through();
		longest = steps > longest ? steps : longest;
	}
	for (chosen_step = 0; chosen_step < longest; chosen_step++) {
		burst = chosen_step % 3 ? 1 : 2000;
		step_through();
	}
	CHECK(interruptions > 0);
	printf("count stepped_outer %ld\ncount stepped_inner %ld\ncount interrupting %ld\nok\n",
	       outer_calls, outer_calls, interruptions);
}
