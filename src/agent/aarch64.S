/* The interposers that C cannot express: see hooks.h. */
#include "os/aarch64.inc"

/* Neither dlsym() nor makecontext() takes a floating-point argument. */
.macro interposer name, hook
function \name, .globl
	enter_frame 80
	stp	x0, x1, [sp, #16]
	stp	x2, x3, [sp, #32]
	stp	x4, x5, [sp, #48]
	stp	x6, x7, [sp, #64]
	bl	\hook
	mov	x16, x0
	ldp	x0, x1, [sp, #16]
	ldp	x2, x3, [sp, #32]
	ldp	x4, x5, [sp, #48]
	ldp	x6, x7, [sp, #64]
	leave_frame 80
	br	x16
end \name
.endm

interposer dlsym, luge_before_dlsym
interposer makecontext, luge_before_makecontext
