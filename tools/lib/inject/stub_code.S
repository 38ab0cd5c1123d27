/* See stub.h. This is data to luge: it is copied whole, and refers to nothing outside itself. */
#include <cet.h>
#include <sys/syscall.h>

#include "format/attach.h"
#include "lib/inject/stub.h"

/* All that the C library and an allocator may change: x87, SSE, AVX, MPX, AVX-512 and APX. */
#define XSAVE_FEATURES 0x800ff
#define XSAVE_BYTES 2688
#define XSAVE_HEADER 512
#define XSAVE_HEADER_WORDS 8
#define DEFAULT_MXCSR 0x1f80

/* All but the one with which setuid() reaches every thread, as a mask's upper half. */
#define BLOCKED_HIGH_SIGNALS 0xfffffffe
#define PATIENCE_SECONDS 10

#define SIG_SETMASK 2
#define PR_SET_NAME 15
#define AF_UNIX 1
#define SOCK_SEQPACKET_CLOEXEC 0x80005
#define MFD_CLOEXEC 1
#define POLLIN 1
#define EINTR 4
#define MSG_NOSIGNAL 0x4000

.macro system number
	mov	$(\number), %eax
	syscall
.endm

.macro close fd:vararg
	mov	\fd, %edi
	system	SYS_close
.endm

	.section .note.GNU-stack, "", @progbits
	.section .rodata
	.globl	luge_stub_code, luge_stub_addresses, luge_stub_end
	.hidden	luge_stub_code, luge_stub_addresses, luge_stub_end

/*
 * The borrowed thread. It does not return by sigreturn, which would make the kernel forget how much
 * of an interrupted sleep is left.
 */
luge_stub_code:
	.byte	0xeb, .Lrestart - luge_stub_code - LUGE_STUB_ENTRY	/* a short jump */
	pushf
	jmp	1f
.Lrestart:
	pushf
	subq	$LUGE_STUB_ENTRY, 8(%rsp)
1:
.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbx, rbp
	push	%\register
.endr
	mov	%rsp, %rbp
	cld

	/* From rbp down: the signal mask, errno, the new thread, and the vector state. */
	push	$-1
	movl	$BLOCKED_HIGH_SIGNALS, 4(%rsp)
	mov	%rsp, %rdx
	call	.Lset_mask
	sub	$16 + XSAVE_BYTES, %rsp
	and	$-64, %rsp
	lea	XSAVE_HEADER(%rsp), %rdi
	mov	$XSAVE_HEADER_WORDS, %ecx
	xor	%eax, %eax
	rep stosq
	mov	$XSAVE_FEATURES, %eax
	cltd
	xsave64	(%rsp)
	/* The new thread inherits these, and must not trap on arithmetic as the program may. */
	fninit
	movl	$DEFAULT_MXCSR, -16(%rbp)
	ldmxcsr	-16(%rbp)
	call	*.Lerrno_location(%rip)
	mov	%rax, %rbx
	mov	(%rbx), %eax
	mov	%eax, -16(%rbp)

	lea	-24(%rbp), %rdi
	xor	%esi, %esi
	lea	.Lthread(%rip), %rdx
	call	*.Lpthread_create(%rip)
	neg	%eax
	jz	2f
	call	.Lpost
	jmp	3f
2:	mov	-24(%rbp), %rdi
	call	*.Lpthread_detach(%rip)

3:	mov	-16(%rbp), %eax
	mov	%eax, (%rbx)
	mov	$XSAVE_FEATURES, %eax
	cltd
	xrstor64 (%rsp)
	lea	-8(%rbp), %rdx
	call	.Lset_mask
	mov	%rbp, %rsp
.irp register, rbp, rbx, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop	%\register
.endr
	popf
	ret	$LUGE_STUB_RED_ZONE_BYTES

/* Exchanges the signal mask with the one at rdx. */
.Lset_mask:
	mov	$SIG_SETMASK, %edi
	mov	%rdx, %rsi
	mov	$8, %r10d
	system	SYS_rt_sigprocmask
	ret

/* Posts rax: the socket's number or a negative errno value, and above it the same for the file. */
.Lpost:
	mov	.Lmailbox(%rip), %rcx
	mov	%rax, (%rcx)
	ret

/* The new thread. ebx is its own end of the socket, and ebp the file. */
.Lthread:
	push	%rbx
	push	%rbp
	sub	$LUGE_STUB_REQUEST_BYTES + 8, %rsp
	mov	$PR_SET_NAME, %edi
	lea	.Lthread_name(%rip), %rsi
	system	SYS_prctl
	mov	$AF_UNIX, %edi
	mov	$SOCK_SEQPACKET_CLOEXEC, %esi
	xor	%edx, %edx
	lea	8(%rsp), %r10
	system	SYS_socketpair
	test	%eax, %eax
	jz	1f
	call	.Lpost
	xor	%eax, %eax
	jmp	.Lreturn

1:	mov	8(%rsp), %ebx
	lea	.Lfile_name(%rip), %rdi
	mov	$MFD_CLOEXEC, %esi
	system	SYS_memfd_create
	mov	%eax, %ebp
	mov	%eax, 16(%rsp)
	mov	12(%rsp), %rax
	call	.Lpost

	/* Once luge has a copy of the other end, that is the only one, and closes when luge dies. */
	mov	%rsp, %rdi
	mov	%ebx, (%rdi)
	movl	$POLLIN, 4(%rdi)
	mov	$1, %esi
	lea	24(%rsp), %rdx
	movq	$PATIENCE_SECONDS, (%rdx)
	andq	$0, 8(%rdx)
	xor	%r10d, %r10d
4:	system	SYS_ppoll
	cmp	$-EINTR, %eax
	je	4b
	close	12(%rsp)

.Lnext_request:
	mov	%ebx, %edi
	mov	%rsp, %rsi
	mov	$LUGE_STUB_REQUEST_BYTES, %edx
	system	SYS_read
	test	%eax, %eax
	jle	.Lgive_up
	lea	LUGE_STUB_REQUEST_LIBRARY(%rsp), %rdi
	mov	(%rsp), %esi
	call	*.Ldlopen(%rip)
	test	%rax, %rax
	jz	2f
	mov	%rax, %rdi
	lea	LUGE_STUB_REQUEST_FUNCTION(%rsp), %rsi
	call	*.Ldlsym(%rip)
	test	%rax, %rax
	jnz	.Lloaded
2:	call	*.Ldlerror(%rip)
	lea	.Lfile_name(%rip), %rsi		/* with RTLD_NOLOAD there may be no error */
	test	%rax, %rax
	cmovnz	%rax, %rsi
	mov	%rsi, %rdi
	xor	%eax, %eax
	or	$-1, %rcx
	repne scasb
	mov	%rdi, %rdx
	sub	%rsi, %rdx
	mov	%ebx, %edi
	mov	$MSG_NOSIGNAL, %r10d
	xor	%r8d, %r8d
	system	SYS_sendto
	jmp	.Lnext_request

.Lgive_up:
	close	%ebx
	xor	%eax, %eax
.Lloaded:
	mov	%rax, %rdx
	close	%ebp
	mov	%rdx, %rax
	mov	%ebx, %edi
/* Goes on to the function in rax, if there is one. */
.Lreturn:
	add	$LUGE_STUB_REQUEST_BYTES + 8, %rsp
	pop	%rbp
	pop	%rbx
	test	%rax, %rax
	jz	3f
	jmp	*%rax
3:	ret

.Lthread_name:
	.asciz	LUGE_ATTACH_THREAD
.Lfile_name:
	.asciz	"libluge.so"

/* stub.c fills these in. */
luge_stub_addresses:
.Lerrno_location:	.quad 0
.Lpthread_create:	.quad 0
.Lpthread_detach:	.quad 0
.Ldlopen:		.quad 0
.Ldlsym:		.quad 0
.Ldlerror:		.quad 0
.Lmailbox:		.quad 0
luge_stub_end:
