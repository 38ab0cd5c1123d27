/*
 * Its one thread spins with a known value in every register that a call may change, in the flags
 * and in the red zone, and checks them all the while. SIGTERM ends it.
 */
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>

#include "check.h"

static volatile sig_atomic_t is_over;

/* Returns 0 if nothing has changed. The flags are live for a long stretch of the loop. */
long spin(long rounds, long has_avx);
__asm__(".text\n"
	"spin: .cfi_startproc\n"
	"push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
	"push %r12; .cfi_adjust_cfa_offset 8; .cfi_offset %r12, -24\n"
	"mov %rdi, %rbx; mov %rsi, %r12\n"
	"movq $77, -8(%rsp); movq $78, -128(%rsp); fld1\n"
	"movl $0x3f80, -16(%rsp); ldmxcsr -16(%rsp)\n"
	".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"mov $100 + \\n, %eax; movq %rax, %xmm\\n\n"
	"test %r12, %r12; jz 1f; vinsertf128 $1, %xmm\\n, %ymm\\n, %ymm\\n; 1:\n"
	".endr\n"
	".set value, 1; .irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n"
	"mov $value, %\\r; .set value, value + 1\n"
	".endr\n"
	"2: stc; std; .rept 200; nop; .endr; cld; jnc 3f; dec %rbx; jnz 2b\n"
	".set value, 1; .irp r, rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n"
	"cmp $value, %\\r; jne 3f; .set value, value + 1\n"
	".endr\n"
	".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"movq %xmm\\n, %rax; cmp $100 + \\n, %rax; jne 3f\n"
	"test %r12, %r12; jz 1f\n"
	"vextractf128 $1, %ymm\\n, %xmm\\n; movq %xmm\\n, %rax; cmp $100 + \\n, %rax; jne 3f; 1:\n"
	".endr\n"
	"cmpq $77, -8(%rsp); jne 3f; cmpq $78, -128(%rsp); jne 3f\n"
	"stmxcsr -16(%rsp); cmpl $0x3f80, -16(%rsp); jne 3f\n"
	"fistpl -16(%rsp); cmpl $1, -16(%rsp); je 4f\n"
	"3: mov $1, %ebx\n"
	"4: mov %rbx, %rax\n"
	"pop %r12; .cfi_adjust_cfa_offset -8; pop %rbx; .cfi_adjust_cfa_offset -8; ret\n"
	".cfi_endproc\n");

TRACED void check_once(void)
{
	sigset_t blocked;

	errno = EDOM;
	CHECK(!spin(20000, __builtin_cpu_supports("avx")));
	CHECK(errno == EDOM);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	CHECK(sigismember(&blocked, SIGSEGV) && !sigismember(&blocked, SIGTERM));
}

UNTRACED static void end(int signal)
{
	is_over = signal;
}

UNTRACED int main(void)
{
	sigset_t fault;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	signal(SIGTERM, end);
	sigemptyset(&fault);
	sigaddset(&fault, SIGSEGV);
	sigprocmask(SIG_BLOCK, &fault, NULL);
	for (dprintf(1, "%d\n", getpid()); !is_over;)
		check_once();
	dprintf(1, "ok\n");
	return 0;
}
