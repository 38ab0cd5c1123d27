/* luge_call_on_stack(): see machine.h. */
#include "os/x86_64.inc"

#define CPUID_OSXSAVE (1 << 27)
#define FXSAVE_BYTES 512
#define XSAVE_HEADER_BYTES 64
/* x87, SSE, AVX, the three parts of AVX-512, and APX. No compiler uses AMX tiles unasked. */
#define XSAVE_COMPONENTS 0x800e7

function luge_machine_init
	save	rbx
	mov	$1, %eax
	cpuid
	test	$CPUID_OSXSAVE, %ecx
	jz	1f
	mov	$0xd, %eax
	xor	%ecx, %ecx
	cpuid
	mov	%rbx, xsave_bytes(%rip)
1:	restore	rbx
	ret
end luge_machine_init

/* Marked as a signal frame: otherwise gdb stops at a frame that lies above its caller's. */
function luge_call_on_stack
	.cfi_signal_frame
	save	rbp
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub	$FXSAVE_BYTES, %rdx
	sub	xsave_bytes(%rip), %rdx
	and	$-64, %rdx
	mov	%rdx, %rsp

	cmpq	$0, xsave_bytes(%rip)
	je	1f
	/* xsave writes only part of the header, and xrstor faults unless the rest is zero. */
.irp word, 0, 1, 2, 3, 4, 5, 6, 7
	movq	$0, FXSAVE_BYTES + \word * XSAVE_HEADER_BYTES / 8(%rsp)
.endr
	mov	$XSAVE_COMPONENTS, %eax
	xor	%edx, %edx
	xsave64	(%rsp)
	jmp	2f
1:	fxsave64 (%rsp)

2:	fninit
	ldmxcsr	default_mxcsr(%rip)
	mov	%rdi, %rax
	mov	%rsi, %rdi
	call	*%rax

	cmpq	$0, xsave_bytes(%rip)
	je	3f
	mov	$XSAVE_COMPONENTS, %eax
	xor	%edx, %edx
	xrstor64 (%rsp)
	jmp	4f
3:	fxrstor64 (%rsp)

4:	mov	%rbp, %rsp
	.cfi_def_cfa_register %rsp
	restore	rbp
	ret
end luge_call_on_stack

	.section .rodata
	.p2align 2
default_mxcsr:
	.long	0x1f80

	.bss
	.p2align 3
xsave_bytes:				/* 0 where there is only fxsave */
	.zero	8
