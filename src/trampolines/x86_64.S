/*
 * See trampolines.h. A signal handler may unwind from any instruction here, so the CFI is exact
 * at each. The flags are dead at the sleds that use the fast ones. The red zone is free, or stepped
 * over, wherever a patched sled makes its call.
 */
#include "format/slot.h"
#include "os/x86_64.inc"
#include "patch/x86_64.h"
#include "queue/cursor.h"
#include "trampolines/x86_64_tails.inc"

#define WORD_FROM_RETURN_ADDRESS (LUGE_SLED_WORD_OFFSET - LUGE_SLED_CALL_BYTES)
#define SLOT_VALUE 0
#define SLOT_TAG 8
/* The offset of rseq_cs in struct rseq, and the signature that glibc registers. */
#define RSEQ_CS 8
#define RSEQ_SIGNATURE 0x53053053

/*
 * At an exit, clang's CFI still has rbp in the slot that it was popped from, where the sled's call
 * has just put its return address. So that address moves down a slot, and rbp goes back. Until then
 * the CFI leaves the traced function out. The trampoline returns with `ret $8`.
 */
.macro mend_frame_pointer_slot
	.cfi_def_cfa_offset 16
	push	(%rsp)
	.cfi_def_cfa_offset 24
	mov	%rbp, 8(%rsp)
	.cfi_def_cfa_offset 16
	.cfi_offset %rip, -16
.endm

/* These two put the ticks in bits 8 to 63 of rdx, and may change rax. */
.macro read_counter abort
	rdtsc
	shl	$40, %rdx
	shl	$8, %rax
	or	%rax, %rdx
.endm

/* rdx has the cursor's offset, and rax the stack pointer. */
.macro read_sample abort
	sub	%fs:LUGE_CURSOR_SAMPLED_LOW(%rdx), %rax
	cmp	%fs:LUGE_CURSOR_SAMPLED_BYTES(%rdx), %rax
	jae	\abort
	mov	luge_hot_state + LUGE_HOT_STATE_SAMPLE(%rip), %rdx
	test	$LUGE_SAMPLE_FOR_ASSEMBLY, %dl
	jz	\abort
.endm

/*
 * The hot path. `kind` replaces the sled's kind, which for a tail sled says "entry". At an entry
 * there is no slot to mend.
 *
 * Nothing is reserved. From the load of the position to the store of the tag, which commits the
 * event, this is a restartable sequence: on a signal or a preemption the kernel resumes at `abort`,
 * and the general trampoline records instead. If a handler records after the commit, the store of
 * the position is stale, and the next event finds no matching stamp.
 */
.macro fast_trampoline name, general, clock, kind=0, mends=1
function \name
.if \mends
	mend_frame_pointer_slot
.endif
	.set	.Lsled_sp, 32 + 8 * \mends	/* how far above rsp it is, once three are saved */
	save	rax, rdx, rdi
.L\name\()_saved:
	mov	rseq_offset(%rip), %rax
	lea	.L\name\()_sequence(%rip), %rdx
	mov	%rdx, %fs:RSEQ_CS(%rax)
.L\name\()_start:
	mov	luge_cursor@gottpoff(%rip), %rdx
	mov	%fs:LUGE_CURSOR_POSITION(%rdx), %rax
	mov	luge_hot_state + LUGE_HOT_STATE_RING_MASK(%rip), %rdi
	and	%fs:LUGE_CURSOR_RING_MASK(%rdx), %rdi
	and	%rax, %rdi
	jz	.L\name\()_abort
	add	%fs:LUGE_CURSOR_SLOTS(%rdx), %rdi
	prefetchw 512(%rdi)
	cmp	%rax, SLOT_TAG(%rdi)
	jne	.L\name\()_abort
	lea	.Lsled_sp(%rsp), %rax	/* the stack pointer at the sled */
	cmp	%fs:LUGE_CURSOR_WATCHED_SP(%rdx), %rax
	jae	.L\name\()_abort

	\clock	.L\name\()_abort	/* value: ticks ... */
	lea	.Lsled_sp(%rsp), %rax
	rol	$32, %rax
	mov	%al, %dl		/* ... and its bits 32 to 39 */
	mov	%rdx, SLOT_VALUE(%rdi)
	sub	SLOT_VALUE - LUGE_SLOT_BYTES(%rdi), %rdx	/* a slot at offset 0 never gets here */
	cmp	luge_longest_plain_step(%rip), %rdx
	ja	.L\name\()_abort

	mov	24(%rsp), %rdx
	mov	WORD_FROM_RETURN_ADDRESS(%rdx), %edx
.if \kind
	xor	$(LUGE_SLOT_ENTRY ^ \kind), %edx
.endif
	xor	%eax, %edx		/* cancels rax's low half in the next line */
	xor	%rdx, %rax		/* tag: its bits 0 to 31, function and kind */
	mov	luge_cursor@gottpoff(%rip), %rdx
	mov	%fs:LUGE_CURSOR_POSITION(%rdx), %rdx	/* the stamp may miss the cache */
	mov	%rax, SLOT_TAG(%rdi)
.L\name\()_committed:
	mov	luge_cursor@gottpoff(%rip), %rax
	add	$LUGE_SLOT_BYTES, %rdx
	mov	%rdx, %fs:LUGE_CURSOR_POSITION(%rax)

	.cfi_remember_state
	restore	rdi, rdx, rax
.if \mends
	ret	$8
.else
	ret
.endif

	recall_frame .Lsled_sp
	.byte	0x0f, 0xb9, 0x3d	/* makes the signature the operand of a ud1 */
	.long	RSEQ_SIGNATURE
.L\name\()_abort:
	restore	rdi, rdx, rax
.if \mends
	jmp	.L\general\()_mended
.else
	jmp	\general
.endif
end \name

	.pushsection .data.rel.ro, "aw"
	.p2align 5
.L\name\()_sequence:		/* a struct rseq_cs */
	.long	0, 0
	.quad	.L\name\()_start, .L\name\()_committed - .L\name\()_start, .L\name\()_abort
	.popsection
.endm

/* The increment is one instruction, so no signal can lose a call. */
.macro count_trampoline name, prefix
function \name
	save	rax, rdx
	mov	16(%rsp), %rax
	mov	WORD_FROM_RETURN_ADDRESS(%rax), %eax
	shr	$8, %eax
	mov	luge_cursor@gottpoff(%rip), %rdx
	add	luge_hot_state + LUGE_HOT_STATE_COUNT_KEY(%rip), %rax
	jns	1f
	cmp	%fs:LUGE_CURSOR_POSITION(%rdx), %rax
	jae	1f
	mov	%fs:LUGE_CURSOR_SLOTS(%rdx), %rdx
	mov	%eax, %eax
	\prefix	incq (%rdx, %rax, 8)
	.cfi_remember_state
	restore	rdx, rax
	ret

	recall_frame 24
1:	restore	rdx, rax
	jmp	luge_trampoline_general_count
end \name
.endm

/* Builds a struct luge_registers for the handler. The sled has `skipped` some stack. */
.macro general_trampoline name, handler, skipped=0
function \name
.if \skipped
	.cfi_adjust_cfa_offset \skipped
	.cfi_offset %rip, -8 - \skipped
.else
	mend_frame_pointer_slot
.endif
.L\name\()_mended:
	pushf
	.cfi_adjust_cfa_offset 8
	save	r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp
.if \skipped
	lea	13 * 8 + \skipped(%rsp), %rbp
.else
	lea	14 * 8(%rsp), %rbp
.endif
	push	%rbp			/* the stack pointer at the sled */
	.cfi_adjust_cfa_offset 8
	save	rbx, rdx, rcx, rax

	mov	%rsp, %rdi
	mov	%rsp, %rbx
	.cfi_def_cfa_register %rbx
	and	$-16, %rsp
	cld
	call	\handler
	mov	%rbx, %rsp
	.cfi_def_cfa_register %rsp

	restore	rax, rcx, rdx, rbx
	pop	%rbp
	.cfi_adjust_cfa_offset -8
	restore	rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	popf
	.cfi_adjust_cfa_offset -8
.if \skipped
	ret	$\skipped
.else
	ret	$8
.endif
end \name
.endm

	.text

count_trampoline luge_trampoline_count
count_trampoline luge_trampoline_shared_count, lock
fast_trampoline luge_trampoline_entry, luge_trampoline_general_call, read_counter, mends=0
fast_trampoline luge_trampoline_call, luge_trampoline_general_call, read_counter
fast_trampoline luge_trampoline_tail_out, luge_trampoline_general_tail, read_counter, \
	LUGE_SLOT_TAIL_OUT
fast_trampoline luge_trampoline_tail_into, luge_trampoline_general_tail, read_counter, \
	LUGE_SLOT_TAIL_INTO
fast_trampoline luge_trampoline_sampled_entry, luge_trampoline_general_call, read_sample, mends=0
fast_trampoline luge_trampoline_sampled_call, luge_trampoline_general_call, read_sample
fast_trampoline luge_trampoline_sampled_tail_out, luge_trampoline_general_tail, read_sample, \
	LUGE_SLOT_TAIL_OUT
fast_trampoline luge_trampoline_sampled_tail_into, luge_trampoline_general_tail, read_sample, \
	LUGE_SLOT_TAIL_INTO
varying_tail_trampoline luge_trampoline_tail_varies, luge_trampoline_tail_out, \
	luge_trampoline_tail_into
varying_tail_trampoline luge_trampoline_sampled_tail_varies, luge_trampoline_sampled_tail_out, \
	luge_trampoline_sampled_tail_into
general_trampoline luge_trampoline_general_call, luge_on_call
general_trampoline luge_trampoline_general_tail, luge_on_tail
general_trampoline luge_trampoline_general_count, luge_on_count
general_trampoline luge_trampoline_event, luge_on_user_event, LUGE_RED_ZONE_BYTES
general_trampoline luge_trampoline_hooked_call, luge_on_hooked_call
general_trampoline luge_trampoline_hooked_tail, luge_on_hooked_tail

function luge_trampoline_rehearse
.rept 2
	call	*%rdi
	.byte	LUGE_OPCODE_SHORT_JUMP, LUGE_SLOT_ENTRY, 0, 0, 0
.endr
	ret
end luge_trampoline_rehearse

function luge_trampolines_init
	.weak	__rseq_offset		/* without it, no fast trampoline is used */
	mov	__rseq_offset@GOTPCREL(%rip), %rax
	test	%rax, %rax
	jz	1f
	mov	(%rax), %rax
	mov	%rax, rseq_offset(%rip)
1:	ret
end luge_trampolines_init

	.bss
	.p2align 3
rseq_offset:				/* a copy, which saves the hot path a load */
	.zero	8
