/*
 * See trampolines.h, and patch/arm.c for the sleds. Each has pushed its return address, and changed
 * no register. Every event is recorded through C.
 *
 * An exception table describes a function only as it is between its prologue and its epilogue, and
 * a sled is outside those. So the tables here stop an unwinder, which would otherwise go astray in
 * the traced function. The CFI, which debuggers read, is exact.
 */
#include "format/slot.h"
#include "trampolines/alias.inc"
#include "os/arm.inc"

#define SLED_PUSH_BYTES 4
#define REGISTERS_BYTES (16 * 4) /* without the last member, which the sled has pushed */

/* Builds a struct luge_registers and passes it to the handler. */
.macro general_trampoline name, handler
function \name
	.cfi_return_column pc
	.cfi_def_cfa_offset SLED_PUSH_BYTES
	.cfi_offset pc, -SLED_PUSH_BYTES
	sub	sp, sp, #REGISTERS_BYTES
	.cfi_adjust_cfa_offset REGISTERS_BYTES
	stm	sp, {r0-r12}
	.cfi_rel_offset r4, 4 * 4
	add	r0, sp, #13 * 4
	add	r1, sp, #REGISTERS_BYTES + SLED_PUSH_BYTES
	mov	r2, lr
	mrs	r3, apsr
	stm	r0, {r1-r3}
	.cfi_rel_offset lr, 14 * 4

	mov	r4, sp
	.cfi_def_cfa_register r4
	mov	r0, sp
	bic	r1, r0, #7
	mov	sp, r1
	bl	\handler
	mov	sp, r4
	.cfi_def_cfa_register sp

	ldr	r0, [sp, #15 * 4]
	msr	apsr_nzcvqg, r0
	ldr	lr, [sp, #14 * 4]
	ldm	sp, {r0-r12}
	add	sp, sp, #REGISTERS_BYTES
	.cfi_def_cfa_offset SLED_PUSH_BYTES
	.cfi_restore r4
	.cfi_restore lr
	pop	{pc}
end \name
.endm

	.text

general_trampoline luge_trampoline_general_call, luge_on_call
general_trampoline luge_trampoline_general_tail, luge_on_tail
general_trampoline luge_trampoline_general_count, luge_on_count
general_trampoline luge_trampoline_hooked_call, luge_on_hooked_call
general_trampoline luge_trampoline_hooked_tail, luge_on_hooked_tail
general_trampoline luge_trampoline_event, luge_on_user_event
alias luge_trampoline_call, luge_trampoline_general_call
alias luge_trampoline_entry, luge_trampoline_general_call
alias luge_trampoline_tail_out, luge_trampoline_general_tail
alias luge_trampoline_tail_into, luge_trampoline_general_tail
alias luge_trampoline_tail_varies, luge_trampoline_general_tail
alias luge_trampoline_sampled_call, luge_trampoline_general_call
alias luge_trampoline_sampled_entry, luge_trampoline_general_call
alias luge_trampoline_sampled_tail_out, luge_trampoline_general_tail
alias luge_trampoline_sampled_tail_into, luge_trampoline_general_tail
alias luge_trampoline_sampled_tail_varies, luge_trampoline_general_tail
alias luge_trampoline_count, luge_trampoline_general_count
alias luge_trampoline_shared_count, luge_trampoline_general_count

function luge_trampoline_rehearse
.rept 2
	.inst	0xe52df004		/* push {pc} */
	bx	r0
	b	. + 12
	.inst	0, LUGE_SLOT_ENTRY
.endr
	bx	lr
end luge_trampoline_rehearse

/* These trampolines depend on nothing about the processor. */
function luge_trampolines_init
	bx	lr
end luge_trampolines_init
