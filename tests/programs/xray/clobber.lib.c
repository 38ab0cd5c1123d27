/* Gives a program handlers that change all the state that a function may. */
#include <errno.h>
#include <fenv.h>

#include "check.h"
#include "xray/api.h"

static void clobber_registers(void)
{
#if defined(__x86_64__)
	__asm__ volatile(".irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
			 "mov $-1, %%\\r\n"
			 ".endr\n"
			 ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
			 "pcmpeqb %%xmm\\n, %%xmm\\n\n"
			 ".endr\n"
			 ".rept 8\nfld1\n.endr\n.rept 8\nfstp %%st\n.endr" ::
				 : "memory");
	if (__builtin_cpu_supports("avx"))
		__asm__ volatile("vzeroall; vcmptrueps %ymm1, %ymm1, %ymm1");
#elif defined(__aarch64__)
	__asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17\n"
			 "mov x\\n, #-1\n"
			 ".endr\n"
			 ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 31\n"
			 "movi v\\n\\().16b, #255\n"
			 ".endr" ::
				 : "memory");
#else
	__asm__ volatile(".irp r, r0, r1, r2, r3, r12\n"
			 "mvn \\r, #0\n"
			 ".endr\n"
			 ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
			 "vmov d\\n, r0, r1\n"
			 ".endr" ::
				 : "memory");
#endif
}

/* Through a pointer, so that no caller counts on the registers that it changes. */
static void (*volatile clobber)(void) = clobber_registers;

static void handle(void)
{
	static int has_run;

	if (!has_run++)
		CHECK(write(STDERR_FILENO, "handled\n", 8) == 8);
	CHECK(!fesetround(FE_UPWARD));
	errno = EXDEV;
	clobber();
}

__attribute__((constructor)) static void set_handlers(void)
{
	CHECK(__xray_set_handler((void *)handle) &&
	      __xray_set_customevent_handler((void *)handle) &&
	      __xray_set_typedevent_handler((void *)handle) && __xray_patch() == SUCCESS);
}
