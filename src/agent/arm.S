/* The interposers that C cannot express: see hooks.h. */
#include "os/arm.inc"

/* Neither dlsym() nor makecontext() takes a floating-point argument. */
.macro interposer name, hook
function \name, .globl
	enter_frame r0, r1, r2, r3, r4, lr
	bl	\hook
	mov	ip, r0
	pop	{r0, r1, r2, r3, r4, lr}
	.cfi_def_cfa_offset 0
	.cfi_restore r4
	.cfi_restore lr
	bx	ip
end \name
.endm

interposer dlsym, luge_before_dlsym
interposer makecontext, luge_before_makecontext
