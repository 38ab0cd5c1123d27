/* luge_call_on_stack(): see machine.h. */
#include "os/x86_64.inc"

#define CPUID_OSXSAVE (1 << 27)
#define CPUID_XINUSE (1 << 2)
#define FXSAVE_BYTES 512
#define XMM_BYTES (16 * 16)
#define XSAVE_HEADER_BYTES 64
/* x87, SSE, AVX, the three parts of AVX-512, and APX. No compiler uses AMX tiles unasked. */
#define XSAVE_COMPONENTS 0x800e7
#define XSAVE_LEGACY_COMPONENTS 3 /* those that fxsave has too */
#define XSAVE_BEYOND_SSE (XSAVE_COMPONENTS & ~2)

function luge_machine_init
	save	rbx
	mov	$1, %eax
	cpuid
	test	$CPUID_OSXSAVE, %ecx
	jz	3f
	addq	$XSAVE_HEADER_BYTES, saved_bytes(%rip)
	/* The area ends with the last of these components. One that is missing has no size. */
	mov	$XSAVE_COMPONENTS & ~XSAVE_LEGACY_COMPONENTS, %esi
1:	bsf	%esi, %ecx
	btr	%ecx, %esi
	mov	$0xd, %eax
	cpuid
	add	%ebx, %eax
	cmp	saved_bytes(%rip), %rax
	jbe	2f
	mov	%rax, saved_bytes(%rip)
2:	test	%esi, %esi
	jnz	1b
	mov	$0xd, %eax
	mov	$1, %ecx
	cpuid
	test	$CPUID_XINUSE, %eax
	setnz	has_xinuse(%rip)
3:	restore	rbx
	ret
end luge_machine_init

/* Sets the zero flag if all but SSE's registers are in their initial state. */
.macro test_use_beyond_sse
	mov	$1, %ecx
	xgetbv
	and	$XSAVE_BEYOND_SSE, %eax
.endm

/* Serves for the caller's own stack while only SSE is in use. xsave takes four times as long. */
function luge_call_with_sse_saved
	sub	$XMM_BYTES + 8, %rsp
	.cfi_adjust_cfa_offset XMM_BYTES + 8
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps	%xmm\n, 16 * \n(%rsp)
.endr
	stmxcsr	XMM_BYTES(%rsp)
	ldmxcsr	default_mxcsr(%rip)
	mov	%rdi, %rax
	mov	%rsi, %rdi
	call	*%rax

	test_use_beyond_sse
	jz	1f
	xor	%edx, %edx
	xrstor64 initial_state(%rip)
1:	ldmxcsr	XMM_BYTES(%rsp)
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps	16 * \n(%rsp), %xmm\n
.endr
	add	$XMM_BYTES + 8, %rsp
	.cfi_adjust_cfa_offset -XMM_BYTES - 8
	ret
end luge_call_with_sse_saved

/* Marked as a signal frame: otherwise gdb stops at a frame that lies above its caller's. */
function luge_call_on_stack
	.cfi_signal_frame
	test	%rdx, %rdx
	jnz	.Lsave_all
	cmpb	$0, has_xinuse(%rip)
	je	.Lsave_all
	test_use_beyond_sse
	jz	luge_call_with_sse_saved
	xor	%edx, %edx
.Lsave_all:
	save	rbp
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	test	%rdx, %rdx
	cmovz	%rsp, %rdx
	sub	saved_bytes(%rip), %rdx
	and	$-64, %rdx
	mov	%rdx, %rsp

	cmpq	$FXSAVE_BYTES, saved_bytes(%rip)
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

	cmpq	$FXSAVE_BYTES, saved_bytes(%rip)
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

	.data
	.p2align 3
saved_bytes:				/* more than this where there is xsave */
	.quad	FXSAVE_BYTES

	.bss
	.p2align 6
initial_state:				/* its header lists no component, so xrstor resets them */
	.zero	4096
has_xinuse:
	.zero	1
