/* The interposers that C cannot express: see hooks.h. */
#include "os/x86_64.inc"

/* Neither dlsym() nor makecontext() takes a floating-point argument. */
.macro interposer name, hook
function \name, .globl
	save	rax, rdi, rsi, rdx, rcx, r8, r9
	call	\hook
	mov	%rax, %r11
	restore	r9, r8, rcx, rdx, rsi, rdi, rax
	jmp	*%r11
end \name
.endm

interposer dlsym, luge_before_dlsym
interposer makecontext, luge_before_makecontext
