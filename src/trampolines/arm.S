/*
 * See trampolines.h, and patch/arm.c for the sleds. Each has pushed its return address, and changed
 * no register. Every event is recorded through C.
 *
 * An exception table describes a function only as it is between its prologue and its epilogue, and
 * a sled is outside those. So the tables here stop an unwinder, which would otherwise go astray in
 * the traced function. The CFI, which debuggers read, is exact.
 */
#include "format/slot.h"

#define SLED_PUSH_BYTES 4
#define REGISTERS_BYTES (16 * 4) /* without the last member, which the sled has pushed */
#define AT_HWCAP 16
#define HWCAP_VFP_D32 (1 << 19)

	.syntax	unified
	.arm
	.fpu	vfpv3
	/* The file needs only the sixteen registers that every hard-float processor has. */
	.eabi_attribute Tag_FP_arch, 4
	.cfi_sections .debug_frame

.macro function name, visibility=.hidden
	.p2align 2
	.globl	\name
	\visibility \name
	.type	\name, %function
\name:
	.fnstart
	.cantunwind
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.fnend
	.size	\name, . - \name
.endm

.macro alias name, target
	.globl	\name
	.hidden	\name
	.type	\name, %function
	.set	\name, \target
.endm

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
general_trampoline luge_trampoline_count, luge_on_count
general_trampoline luge_trampoline_hooked_call, luge_on_hooked_call
general_trampoline luge_trampoline_hooked_tail, luge_on_hooked_tail
general_trampoline luge_trampoline_event, luge_on_user_event
alias luge_trampoline_call, luge_trampoline_general_call
alias luge_trampoline_tail_out, luge_trampoline_general_tail
alias luge_trampoline_tail_into, luge_trampoline_general_tail
alias luge_trampoline_shared_count, luge_trampoline_count

.macro enter_frame registers:vararg
	push	{\registers}
	.set	frame_bytes, 0
.irp register, \registers
	.cfi_adjust_cfa_offset 4
.endr
.irp register, \registers
	.cfi_rel_offset \register, frame_bytes
	.set	frame_bytes, frame_bytes + 4
.endr
.endm

function luge_trampoline_rehearse
.rept 2
	.inst	0xe52df004		/* push {pc} */
	bx	r0
	b	. + 12
	.inst	0, LUGE_SLOT_ENTRY
.endr
	bx	lr
end luge_trampoline_rehearse

.macro address_of register, symbol
	movw	\register, #:lower16:\symbol - (1f + 8)
	movt	\register, #:upper16:\symbol - (1f + 8)
1:	add	\register, pc, \register
.endm

function luge_trampolines_init
	enter_frame r4, lr
	mov	r0, #AT_HWCAP
	bl	getauxval
	address_of r1, features
	str	r0, [r1]
	pop	{r4, pc}
end luge_trampolines_init

/* Marked as a signal frame: otherwise gdb stops at a frame that lies above its caller's. */
function luge_call_on_stack
	.cfi_signal_frame
	enter_frame r4, r5, r6, lr
	mov	r4, sp
	.cfi_def_cfa_register r4
	bic	sp, r2, #7
	address_of r6, features
	ldr	r6, [r6]
	vmrs	r5, fpscr
	vpush	{d0-d15}
	tst	r6, #HWCAP_VFP_D32
	vpushne	{d16-d31}
	mov	r2, #0
	vmsr	fpscr, r2

	mov	r2, r0
	mov	r0, r1
	blx	r2

	tst	r6, #HWCAP_VFP_D32
	vpopne	{d16-d31}
	vpop	{d0-d15}
	vmsr	fpscr, r5
	mov	sp, r4
	.cfi_def_cfa_register sp
	pop	{r4, r5, r6, pc}
end luge_call_on_stack

/* Neither dlsym() nor makecontext() takes a floating-point argument. */
.macro interposer name, hook
function \name, .globl
	enter_frame r0, r1, r2, r3, r4, lr
	bl	\hook
	mov	ip, r0
	pop	{r0, r1, r2, r3, r4, lr}
	.cfi_def_cfa_offset 0
	.cfi_restore r4
	.cfi_restore lr
	bx	ip
end \name
.endm

interposer dlsym, luge_before_dlsym
interposer makecontext, luge_before_makecontext

	.bss
	.p2align 2
features:				/* the hardware capabilities */
	.zero	4

	.section .note.GNU-stack, "", %progbits
