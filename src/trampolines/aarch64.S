/*
 * See trampolines.h, and patch/aarch64.c for the two forms of a sled. A calling sled has pushed x30
 * and one more register, and enters a trampoline at its start. A jumping sled enters
 * JUMP_ENTRY_BYTES further on, with its return address in x17 and nothing of value in x16.
 *
 * A signal handler may unwind from any instruction here, so the CFI is exact at each. The
 * function's x30 is not the return address, so that takes the column of a register that no caller
 * relies on: libgcc has none for the pc.
 */
#include "format/slot.h"
#include "os/aarch64.inc"
#include "queue/cursor.h"
#include "trampolines/alias.inc"

#define PC 15
#define SLED_PUSH_BYTES 16
#define JUMP_ENTRY_BYTES 8 /* as in patch/aarch64.c */
#define WORD_FROM_RETURN_ADDRESS -4 /* in a jumping sled */
#define HWCAP_SVE_BIT 22
#define HWCAP2_SME_BIT 23
#define HWCAP2_SME_FA64_BIT 30
#define AT_HWCAP 16
#define AT_HWCAP2 26

	.arch_extension sve

.macro entry_for_calls name
begin \name, .hidden
	.cfi_return_column PC
	.cfi_register PC, x30
	.cfi_def_cfa_offset SLED_PUSH_BYTES
	.cfi_offset x30, -8
	hint	#34			/* bti c */
.endm

/* Calling sleds are rare, so they all go to a general trampoline. The rest serves jumping sleds. */
.macro trampoline name, general
entry_for_calls \name
	b	\general\()_called
.if . - \name != JUMP_ENTRY_BYTES
.error "the entry for jumping sleds has moved"
.endif
	.cfi_register PC, x17
	.cfi_def_cfa_offset 0
	.cfi_same_value x30
	hint	#34			/* bti c */
.endm

.macro save_four
	stp	x1, x2, [sp, #-32]!
	.cfi_adjust_cfa_offset 32
	stp	x3, x4, [sp, #16]
.endm

.macro restore_four
	ldp	x3, x4, [sp, #16]
	ldp	x1, x2, [sp], #32
	.cfi_adjust_cfa_offset -32
.endm

.macro cursor_address register, scratch
	adrp	\register, :gottprel:luge_cursor
	ldr	\register, [\register, #:gottprel_lo12:luge_cursor]
	mrs	\scratch, tpidr_el0
	add	\register, \register, \scratch
.endm

/* These two put the ticks in x4, and may change x3. x5 is the stack pointer, and x16 the cursor. */
.macro read_counter abort
	mrs	x4, cntvct_el0
.endm

.macro read_sample abort
	ldp	x3, x4, [x16, #LUGE_CURSOR_SAMPLED_LOW]	/* and the bytes */
	sub	x3, x5, x3
	cmp	x3, x4
	b.hs	\abort
	adrp	x4, luge_hot_state
	ldr	x4, [x4, #:lo12:luge_hot_state + LUGE_HOT_STATE_SAMPLE]
	tst	x4, #LUGE_SAMPLE_FOR_ASSEMBLY
	b.eq	\abort
	lsr	x4, x4, #8
.endm

/*
 * The hot path. `kind` replaces the sled's kind, which for a tail sled says "entry".
 *
 * Nothing is reserved. A signal between the exclusive load and store makes the store fail, and one
 * whose handler recorded before them has overwritten the stamp. If a handler records after the
 * commit, the store of the position is stale, and the next event finds no matching stamp.
 *
 * The counter is read with no isb, which would drain the pipeline twice in every call. So it may be
 * read ahead of earlier instructions, and the time of those goes to the next interval.
 */
.macro fast_trampoline name, general, clock, kind=0
trampoline \name, \general
	save_four
	stp	x5, x6, [sp, #-16]!
	.cfi_adjust_cfa_offset 16
	cursor_address x16, x1
	ldr	x1, [x16, #LUGE_CURSOR_POSITION]
	ldp	x2, x4, [x16, #LUGE_CURSOR_SLOTS]	/* the slots, and their mask */
	adrp	x3, luge_hot_state
	ldr	x3, [x3, #:lo12:luge_hot_state + LUGE_HOT_STATE_RING_MASK]
	and	x3, x3, x4
	ands	x3, x3, x1
	b.eq	1f
	add	x2, x2, x3

	add	x5, sp, #48
	ldr	x3, [x16, #LUGE_CURSOR_WATCHED_SP]
	cmp	x5, x3
	b.hs	1f
	\clock	1f
	ubfx	x3, x5, #32, #8
	orr	x3, x3, x4, lsl #8	/* value: ticks, and bits 32 to 39 of the stack pointer */
	ldur	x4, [x2, #-LUGE_SLOT_BYTES]	/* a slot at offset 0 never gets here */
	adrp	x6, luge_longest_plain_step
	ldr	x6, [x6, #:lo12:luge_longest_plain_step]
	sub	x4, x3, x4
	cmp	x4, x6
	b.hi	1f
	ldr	w4, [x17, #WORD_FROM_RETURN_ADDRESS]
.if \kind
	eor	w4, w4, #LUGE_SLOT_ENTRY ^ \kind
.endif
	orr	x4, x4, x5, lsl #32	/* tag: its bits 0 to 31, function and kind */

	ldxp	x5, x6, [x2]
	cmp	x6, x1
	b.ne	1f
	stxp	w5, x3, x4, [x2]
	cbnz	w5, 1f
	add	x1, x1, #LUGE_SLOT_BYTES
	str	x1, [x16, #LUGE_CURSOR_POSITION]

	.cfi_remember_state
	ldp	x5, x6, [sp], #16
	.cfi_adjust_cfa_offset -16
	restore_four
	br	x17

	.cfi_restore_state
1:	ldp	x5, x6, [sp], #16
	.cfi_adjust_cfa_offset -16
	restore_four
	b	\general + JUMP_ENTRY_BYTES
end \name
.endm

/* Increments with an exclusive load and store, so no signal or other process can lose a call. */
.macro count_trampoline name
trampoline \name, luge_trampoline_general_count
	save_four
	cursor_address x16, x1
	ldp	x1, x2, [x16]
	ldr	w4, [x17, #WORD_FROM_RETURN_ADDRESS]
	adrp	x3, luge_hot_state
	ldr	x3, [x3, #:lo12:luge_hot_state + LUGE_HOT_STATE_COUNT_KEY]
	lsr	w4, w4, #8
	adds	x3, x3, x4
	b.pl	2f
	cmp	x3, x1
	b.hs	2f
	add	x2, x2, x4, lsl #3
1:	ldxr	x3, [x2]
	add	x3, x3, #1
	stxr	w1, x3, [x2]
	cbnz	w1, 1b
	.cfi_remember_state
	restore_four
	br	x17

	.cfi_restore_state
2:	restore_four
	b	luge_trampoline_general_count + JUMP_ENTRY_BYTES
end \name
.endm

.macro each_general instruction
	\instruction x2, x3, [sp, #2 * 8]
	\instruction x4, x5, [sp, #4 * 8]
	\instruction x6, x7, [sp, #6 * 8]
	\instruction x8, x9, [sp, #8 * 8]
	\instruction x10, x11, [sp, #10 * 8]
	\instruction x12, x13, [sp, #12 * 8]
	\instruction x14, x15, [sp, #14 * 8]
	\instruction x16, x17, [sp, #16 * 8]
	\instruction x18, x19, [sp, #18 * 8]
	\instruction x20, x21, [sp, #20 * 8]
	\instruction x22, x23, [sp, #22 * 8]
	\instruction x24, x25, [sp, #24 * 8]
	\instruction x26, x27, [sp, #26 * 8]
	\instruction x28, x29, [sp, #28 * 8]
.endm

#define REGISTERS_BYTES (34 * 8)

.macro run_handler handler
	mov	x0, sp
	adrp	x1, \handler
	add	x1, x1, #:lo12:\handler
	bl	luge_run_handler
.endm

/* For a calling sled: builds a struct luge_registers and passes it to the handler. */
.macro called_trampoline name, handler, has_pushed_x0=1
entry_for_calls \name
	sub	sp, sp, #REGISTERS_BYTES
	.cfi_adjust_cfa_offset REGISTERS_BYTES
.if \has_pushed_x0
	ldr	x0, [sp, #REGISTERS_BYTES]
.endif
	stp	x0, x1, [sp]
	each_general stp
	ldr	x0, [sp, #REGISTERS_BYTES + 8]
	add	x1, sp, #REGISTERS_BYTES + SLED_PUSH_BYTES
	stp	x0, x1, [sp, #30 * 8]
	mrs	x0, nzcv
	stp	x0, x30, [sp, #32 * 8]
	.cfi_rel_offset PC, 33 * 8

	run_handler \handler

	ldp	x0, x30, [sp, #32 * 8]
	.cfi_register PC, x30
	msr	nzcv, x0
	each_general ldp
	ldp	x0, x1, [sp]
	add	sp, sp, #REGISTERS_BYTES
	.cfi_adjust_cfa_offset -REGISTERS_BYTES
.if \has_pushed_x0
	/* An unwinder that found the sled's own address in x30 would loop for ever. */
	mov	x0, x30
	.cfi_register PC, x0
	ldr	x30, [sp, #8]
	ret	x0
.else
	ret				/* a function that has an event has saved its x30 */
.endif
end \name
.endm

/* As called_trampoline, for either form of sled. */
.macro general_trampoline name, handler
called_trampoline \name\()_called, \handler
trampoline \name, \name
	sub	sp, sp, #REGISTERS_BYTES
	.cfi_adjust_cfa_offset REGISTERS_BYTES
	stp	x0, x1, [sp]
	each_general stp
	add	x1, sp, #REGISTERS_BYTES
	stp	x30, x1, [sp, #30 * 8]
	.cfi_rel_offset x30, 30 * 8
	mrs	x0, nzcv
	stp	x0, x17, [sp, #32 * 8]
	.cfi_rel_offset PC, 33 * 8

	run_handler \handler

	ldr	x0, [sp, #32 * 8]
	msr	nzcv, x0
	ldr	x30, [sp, #30 * 8]
	.cfi_same_value x30
	each_general ldp
	.cfi_register PC, x17
	ldp	x0, x1, [sp]
	add	sp, sp, #REGISTERS_BYTES
	.cfi_adjust_cfa_offset -REGISTERS_BYTES
	br	x17
end \name
.endm

.macro each_vector instruction
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, \
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\instruction z\n, [sp, #\n + 3, mul vl]
.endr
.endm

.macro each_predicate instruction
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\instruction p\n, [sp, #\n, mul vl]
.endr
.endm

	.text

fast_trampoline luge_trampoline_call, luge_trampoline_general_call, read_counter
fast_trampoline luge_trampoline_tail_out, luge_trampoline_general_tail, read_counter, \
	LUGE_SLOT_TAIL_OUT
fast_trampoline luge_trampoline_tail_into, luge_trampoline_general_tail, read_counter, \
	LUGE_SLOT_TAIL_INTO
fast_trampoline luge_trampoline_sampled_call, luge_trampoline_general_call, read_sample
fast_trampoline luge_trampoline_sampled_tail_out, luge_trampoline_general_tail, read_sample, \
	LUGE_SLOT_TAIL_OUT
fast_trampoline luge_trampoline_sampled_tail_into, luge_trampoline_general_tail, read_sample, \
	LUGE_SLOT_TAIL_INTO
count_trampoline luge_trampoline_count
count_trampoline luge_trampoline_shared_count
general_trampoline luge_trampoline_general_call, luge_on_call
general_trampoline luge_trampoline_general_tail, luge_on_tail
alias luge_trampoline_entry, luge_trampoline_call
alias luge_trampoline_sampled_entry, luge_trampoline_sampled_call
alias luge_trampoline_tail_varies, luge_trampoline_general_tail
alias luge_trampoline_sampled_tail_varies, luge_trampoline_general_tail
general_trampoline luge_trampoline_general_count, luge_on_count
called_trampoline luge_trampoline_event, luge_on_user_event, 0
general_trampoline luge_trampoline_hooked_call, luge_on_hooked_call
general_trampoline luge_trampoline_hooked_tail, luge_on_hooked_tail

function luge_trampoline_rehearse
.rept 2
	add	x16, x0, #JUMP_ENTRY_BYTES
	adr	x17, 1f
	br	x16
	.inst	LUGE_SLOT_ENTRY
1:	hint	#36			/* bti j */
.endr
	ret
end luge_trampoline_rehearse

/* What luge_run_handler has found and saved. */
#define STREAMING_BIT 0
#define FFR_BIT 1

/*
 * Calls the handler in x1. Any system call discards what SVE adds to the vector registers, and
 * leaves streaming mode, so that state cannot wait for luge_call_on_stack().
 */
function luge_run_handler
	enter_frame 32
	.cfi_def_cfa_register x29
	adrp	x2, features
	add	x2, x2, #:lo12:features
	ldp	x3, x4, [x2]
	tbz	x4, #HWCAP2_SME_BIT, 1f
	mrs	x2, S3_3_C4_C2_2	/* svcr */
	ubfx	x4, x4, #HWCAP2_SME_FA64_BIT, #1
	bfi	x2, x4, #FFR_BIT, #1
	tbnz	x2, #STREAMING_BIT, 2f
1:	mov	x2, #1 << FFR_BIT
	tbnz	x3, #HWCAP_SVE_BIT, 2f
	blr	x1
	b	7f

2:	mrs	x3, fpsr
	stp	x2, x3, [x29, #16]
	addvl	sp, sp, #-32
	addvl	sp, sp, #-3
	each_vector str
	each_predicate str
	tbz	x2, #FFR_BIT, 3f
	rdffr	p0.b
	str	p0, [sp, #16, mul vl]
3:	tbz	x2, #STREAMING_BIT, 4f
	.inst	0xd503427f		/* smstop sm */

4:	blr	x1

	ldp	x2, x3, [x29, #16]
	tbz	x2, #STREAMING_BIT, 5f
	.inst	0xd503437f		/* smstart sm */
5:	tbz	x2, #FFR_BIT, 6f
	ldr	p0, [sp, #16, mul vl]
	wrffr	p0.b
6:	each_predicate ldr
	each_vector ldr
	msr	fpsr, x3
	mov	sp, x29
7:	leave_frame 32
	ret
end luge_run_handler

function luge_trampolines_init
	enter_frame 32
	mov	x0, #AT_HWCAP
	bl	getauxval
	str	x0, [sp, #16]
	mov	x0, #AT_HWCAP2
	bl	getauxval
	ldr	x1, [sp, #16]
	adrp	x2, features
	add	x2, x2, #:lo12:features
	stp	x1, x0, [x2]
	leave_frame 32
	ret
end luge_trampolines_init

	.bss
	.p2align 4
features:				/* the two words of hardware capabilities */
	.zero	16
