/*
 * The stubs and the wrapper: see stubs.h and wrapper.h. A stub's target is in r10, which no library
 * function reads. Besides the arguments, the wrapper keeps rax for a variadic function, and r11,
 * which has the symbol's index while an entry of mold's PLT is not bound.
 */
#include "features/libcalls/locks.h"
#include "features/libcalls/stubs.h"
#include "features/libcalls/wrapper.h"
#include "os/x86_64.inc"
#include "queue/cursor.h"

/* The frame, from rsp. */
#define SEVENTH_ARGUMENT 0
#define SAVED_RAX 8
#define SAVED_R11 16
#define CALL 32
#define FRAME_BYTES (CALL + LUGE_CALL_BYTES)

.macro each_register move
	\move	%rdi, CALL + LUGE_CALL_ARGUMENTS
	\move	%rsi, CALL + LUGE_CALL_ARGUMENTS + 8
	\move	%rdx, CALL + LUGE_CALL_ARGUMENTS + 16
	\move	%rcx, CALL + LUGE_CALL_ARGUMENTS + 24
	\move	%r8, CALL + LUGE_CALL_ARGUMENTS + 32
	\move	%r9, CALL + LUGE_CALL_ARGUMENTS + 40
	\move	%rax, SAVED_RAX
	\move	%r11, SAVED_R11
.endm

.macro store register, offset:vararg
	mov	\register, \offset(%rsp)
.endm

.macro load register, offset:vararg
	mov	\offset(%rsp), \register
.endm

/* Leaves the frame by an instruction, after which the frame's CFI holds again. */
.macro leave_by instruction:vararg
	.cfi_remember_state
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	\instruction
	.cfi_restore_state
.endm

/*
 * A short cut for the most frequent call by far: a free mutex of a plain kind, which no tail sled
 * has led to. It does what luge_libcall_try_lock() would, and otherwise goes to `rest`. The function
 * has one argument, so rax and rdx are free.
 */
.macro take_free_mutex rest
	mov	LUGE_TARGET_SLOT(%r10), %rax
	mov	(%rax), %rdx
	cmp	luge_libc_mutex_lock(%rip), %rdx
	jne	\rest
	testl	$LUGE_MUTEX_KINDS_NOT_TRIED | LUGE_MUTEX_KIND_SHARED, LUGE_MUTEX_KIND(%rdi)
	jnz	\rest
	mov	luge_cursor@gottpoff(%rip), %rax
	cmp	%rsp, %fs:LUGE_CURSOR_JUMP_SP(%rax)
	je	\rest
	mov	luge_single_threaded_flag(%rip), %rax
	cmpb	$0, (%rax)
	je	1f
	cmpl	$0, LUGE_MUTEX_WORD(%rdi)
	jne	\rest
	jmp	*%rdx

1:	save	rdi, r10, r11
	call	*pthread_mutex_trylock@GOTPCREL(%rip)
	restore	r11, r10, rdi
	test	%eax, %eax
	jnz	\rest
	ret
.endm

function luge_library_call
	cmpb	$0, LUGE_TARGET_LOCKS_MUTEX(%r10)
	je	.Lwith_frame
	take_free_mutex .Lwith_frame

.Lwith_frame:
	save	rbp
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub	$FRAME_BYTES, %rsp
	and	$-16, %rsp
	each_register store
	lea	CALL(%rsp), %rdi
	mov	%r10, %rsi
	lea	8(%rbp), %rdx
	call	luge_wrapper_begin
	cmp	$LUGE_ROUTE_RETURN, %eax
	jne	1f
	xor	%eax, %eax
	leave_by ret

1:	cmp	$LUGE_ROUTE_CALL, %eax
	each_register load
	mov	CALL + LUGE_CALL_SLOT(%rsp), %r10
	jae	2f
	leave_by jmp *(%r10)

	/* Only syscall() reads this word. Above any other call, the stack may have ended. */
2:	je	3f
	push	16(%rbp)
	pop	SEVENTH_ARGUMENT(%rsp)
3:	call	*(%r10)
	lea	CALL(%rsp), %rdi
	mov	%rax, %rsi
	call	luge_wrapper_end
	leave_by ret
end luge_library_call

function luge_stubs
	.set	.Loffset, 0
.rept LUGE_STUB_COUNT
.if .Loffset
	.p2align 4
	_CET_ENDBR
.endif
	lea	luge_stub_targets + .Loffset(%rip), %r10
	.byte	0xe9			/* a near jump, so that all stubs have one size */
	.long	luge_library_call - . - 4
	.set	.Loffset, .Loffset + LUGE_TARGET_BYTES
.endr
end luge_stubs
