/*
 * Single-steps through calls whose epilogues pop every register that a callee must keep. At each
 * instruction, in the agent too, the unwinder must find the values that the caller has in them.
 */
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <ucontext.h>
#include <unwind.h>

#include "check.h"

enum {
	TRAP_FLAG = 0x100,
	/* The caller has this, plus the register's DWARF number, in each. */
	PATTERN = 0x5a5a00,
	ROUNDS = 3,
};

#define USE_KEPT_REGISTERS() __asm__ volatile("" ::: "rbx", "rbp", "r12", "r13", "r14", "r15")

extern const char call_begins[], call_ends[];
void call_with_pattern(void (*function)(void));

__asm__(".text\n"
	".globl call_with_pattern, call_begins, call_ends\n"
	"call_with_pattern:\n"
	".cfi_startproc\n"
	".cfi_undefined rip\n"
	".irp register, rbx, rbp, r12, r13, r14, r15, rax\n"
	"push %\\register\n"
	".endr\n"
	"mov $0x5a5a03, %ebx\n"
	"mov $0x5a5a06, %ebp\n"
	".irp number, 12, 13, 14, 15\n"
	"mov $0x5a5a00 + \\number, %r\\number\n"
	".endr\n"
	"int3\n"
	"call_begins: call *%rdi\n"
	"call_ends:\n"
	".irp register, rax, r15, r14, r13, r12, rbp, rbx\n"
	"pop %\\register\n"
	".endr\n"
	"ret\n"
	".cfi_endproc\n");

static volatile long steps;
static volatile bool steps_through;

TRACED void returns(void)
{
	USE_KEPT_REGISTERS();
}

TRACED void jumps(void)
{
	USE_KEPT_REGISTERS();
	returns();
}

static void (*volatile target)(void) = returns;

TRACED void jumps_indirectly(void)
{
	USE_KEPT_REGISTERS();
	target();
}

#ifndef __clang__
TRACED void encloses(void)
{
	volatile int shared = 0;
	__attribute__((noipa)) void nested(void)
	{
		USE_KEPT_REGISTERS();
		shared++;
	}

	nested();
}
#else
void encloses(void);
#endif

UNTRACED static _Unwind_Reason_Code check_frame(struct _Unwind_Context *context, void *found)
{
	static const int kept[] = {3, 6, 12, 13, 14, 15};

	if (_Unwind_GetIP(context) != (_Unwind_Ptr)call_ends)
		return _URC_NO_REASON;
	for (size_t i = 0; i < sizeof(kept) / sizeof(*kept); i++)
		CHECK(_Unwind_GetGR(context, kept[i]) == PATTERN + kept[i]);
	*(bool *)found = true;
	return _URC_END_OF_STACK;
}

UNTRACED static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const char *next = (const char *)registers[REG_RIP];
	bool found = false;

	if (next != call_begins) {
		_Unwind_Backtrace(check_frame, &found);
		CHECK(found);
		steps++;
	}
	/* The agent's first system call blocks signals, and a blocked trap is fatal. */
	if (!steps_through || next == call_ends || !memcmp(next, "\x0f\x05", 2))
		registers[REG_EFL] &= ~TRAP_FLAG;
	else
		registers[REG_EFL] |= TRAP_FLAG;
}

UNTRACED int main(void)
{
	struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};

	CHECK(!sigaction(SIGTRAP, &action, NULL));
	/* The first round gives the thread its ring. */
	for (int round = 0; round < ROUNDS; round++) {
		steps_through = round;
		call_with_pattern(returns);
		call_with_pattern(jumps);
		call_with_pattern(jumps_indirectly);
		call_with_pattern(encloses);
	}
	printf("%ld\n", steps);
	return 0;
}
