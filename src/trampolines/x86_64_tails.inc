/*
 * The fast trampoline for a tail call whose target is known only at run time. It decides what
 * luge_tail_target() would, and goes on in the trampoline for that kind. It keeps nothing from one
 * call to the next, so binding, loading and muting have nothing to invalidate.
 */
#include "patch/code_ranges.h"

#define JUMP_FROM_RETURN_ADDRESS (LUGE_SLED_BYTES - LUGE_SLED_CALL_BYTES)
/* The program's registers by their numbers, in the red zone. */
#define REGISTERS -LUGE_RED_ZONE_BYTES
#define NUMBER_OF_RSP 4

/*
 * Goes to `traced` if rax points to a patched entry sled, to `stub` with rax at the jump of a PLT
 * entry, and to `outside` if it is in no patched object. Otherwise it goes to `untraced`, with rax
 * at the first instruction that matters and that one's first byte in dl. It reads no further than
 * the processor will. It changes rdx and rdi.
 */
.macro inspect_target traced, untraced, stub, outside
	lea	luge_code_ranges(%rip), %rdi
1:	mov	%rax, %rdx
	sub	LUGE_CODE_RANGE_LOW(%rdi), %rdx
	cmp	LUGE_CODE_RANGE_BYTES(%rdi), %rdx
	jb	4f
	add	$LUGE_CODE_RANGE_STRIDE, %rdi
	cmpq	$0, LUGE_CODE_RANGE_LOW(%rdi)
	je	\outside
	jmp	1b

2:	mov	$1, %edi
	cmp	$0x90, %dl		/* the sled's alignment, under -Os */
	je	3f
	cmp	$0xf2, %dl		/* bnd */
	je	3f
	cmp	$0xf3, %dl
	je	5f
	cmp	$0x41, %dl
	jne	\untraced
	cmpb	$0xbb, 1(%rax)		/* mold's entries first load r11d */
	jne	\untraced
	mov	$6, %edi
	jmp	3f
5:	cmpb	$0x0f, 1(%rax)
	jne	\untraced
	cmpw	$0xfa1e, 2(%rax)	/* endbr64 */
	jne	\untraced
	mov	$4, %edi
3:	add	%rdi, %rax

4:	movzbl	(%rax), %edx
	cmp	$0xff, %dl
	jne	2b
	cmpb	$0x25, 1(%rax)		/* jmp *rel32(%rip) */
	je	\stub
	cmpb	$LUGE_SLED_HEAD_CALL >> 8, 1(%rax)
	jne	\untraced
	cmpw	$LUGE_SLOT_ENTRY << 8 | LUGE_OPCODE_SHORT_JUMP, LUGE_SLED_CALL_BYTES(%rax)
	je	\traced
	jmp	\untraced
.endm

/* Three are read back from the stack. rsp gets 0, since as an index it means that there is none. */
.macro list_registers
	.set	.Lnumber, 0
.irp source, 32(%rsp), %rcx, 24(%rsp), %rbx, $0, %rbp, %rsi, 16(%rsp), \
	%r8, %r9, %r10, %r11, %r12, %r13, %r14, %r15
	mov	\source, %rax
	mov	%rax, REGISTERS + 8 * .Lnumber(%rsp)
	.set	.Lnumber, .Lnumber + 1
.endr
.endm

/*
 * Puts in rax the target of the indirect jump at rdi, or goes to `unknown`. The stack has rax, rdx,
 * rdi, rcx and rsi, and it changes them all.
 */
.macro read_indirect_target unknown
	list_registers
	xor	%esi, %esi		/* the REX prefix's bits */
	movzbl	(%rdi), %eax
	sub	$0x40, %eax
	cmp	$0x10, %eax
	jae	1f
	mov	%eax, %esi
	inc	%rdi
1:	cmpb	$0xff, (%rdi)
	jne	\unknown
	movzbl	1(%rdi), %ecx		/* the ModRM byte */
	add	$2, %rdi
	mov	%ecx, %edx
	and	$0x3f, %edx
	sub	$0x20, %edx		/* the base, if this is a jump */
	cmp	$7, %edx
	ja	\unknown
	lea	4(%rdi), %rax
	cmp	$0x25, %ecx		/* relative to rip */
	je	3f
	xor	%eax, %eax
	cmp	$NUMBER_OF_RSP, %edx
	jne	2f
	cmp	$0xc0, %ecx
	jae	2f

	movzbl	(%rdi), %ecx		/* the SIB byte */
	mov	%ecx, %edx
	shr	$3, %edx
	and	$7, %edx
	lea	(, %rsi, 4), %eax
	and	$8, %eax
	add	%eax, %edx
	mov	REGISTERS(%rsp, %rdx, 8), %rax
	mov	%ecx, %edx
	shr	$6, %ecx
	shl	%cl, %rax
	and	$7, %edx
	movzbl	-1(%rdi), %ecx
	inc	%rdi
	cmp	$5, %edx
	jne	2f
	cmp	$0x40, %ecx		/* no base */
	jb	3f

2:	and	$1, %esi
	lea	(%rdx, %rsi, 8), %edx
	cmp	$NUMBER_OF_RSP, %edx
	je	\unknown
	add	REGISTERS(%rsp, %rdx, 8), %rax
	cmp	$0xc0, %ecx
	jae	6f
	cmp	$0x40, %ecx
	jb	5f
	movsbq	(%rdi), %rdx
	cmp	$0x80, %ecx
	jb	4f
3:	movslq	(%rdi), %rdx
4:	add	%rdx, %rax
5:	mov	(%rax), %rax
6:
.endm

.macro varying_tail_trampoline name, out, into
function \name
	mend_frame_pointer_slot
	save	rax, rdx, rdi
	mov	24(%rsp), %rdi
	add	$JUMP_FROM_RETURN_ADDRESS, %rdi
	cmpb	$0xe9, (%rdi)
	jne	.L\name\()_not_near
	movslq	1(%rdi), %rax
	lea	5(%rdi, %rax), %rax
.L\name\()_target:
	inspect_target .L\into\()_saved, .L\out\()_saved, .L\name\()_stub, .L\name\()_outside
.L\name\()_stub:
	movslq	2(%rax), %rdx
	mov	6(%rax, %rdx), %rax
	inspect_target .L\into\()_saved, .L\name\()_inside, .L\out\()_saved, .L\name\()_outside

	/* An entry that is not bound goes on with a push: of its index, or in mold's PLT of r11. */
.L\name\()_inside:
	cmp	$0x68, %dl
	je	.L\name\()_general
	cmp	$0x41, %dl
	jne	.L\out\()_saved
	cmpb	$0x53, 1(%rax)
	je	.L\name\()_general
	jmp	.L\out\()_saved

.L\name\()_outside:
	sub	luge_tail_wrappers + LUGE_CODE_RANGE_LOW(%rip), %rax
	cmp	luge_tail_wrappers + LUGE_CODE_RANGE_BYTES(%rip), %rax
	jae	.L\out\()_saved
	mov	luge_cursor@gottpoff(%rip), %rdx
	cmpq	$0, %fs:LUGE_CURSOR_JUMP_SP(%rdx)
	jne	.L\name\()_general
	lea	40(%rsp), %rax		/* the stack pointer at the sled */
	mov	%rax, %fs:LUGE_CURSOR_JUMP_SP(%rdx)
	jmp	.L\into\()_saved

.L\name\()_not_near:
	cmpb	$LUGE_OPCODE_SHORT_JUMP, (%rdi)
	jne	.L\name\()_indirect
	movsbq	1(%rdi), %rax
	lea	2(%rdi, %rax), %rax
	jmp	.L\name\()_target

.L\name\()_indirect:
	save	rcx, rsi
	read_indirect_target .L\name\()_unknown
	.cfi_remember_state
	restore	rsi, rcx
	jmp	.L\name\()_target

	recall_frame 56
.L\name\()_unknown:
	restore	rsi, rcx
.L\name\()_general:
	restore	rdi, rdx, rax
	jmp	.Lluge_trampoline_general_tail_mended
end \name
.endm
