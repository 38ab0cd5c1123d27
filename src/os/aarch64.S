/* luge_call_on_stack(): see machine.h. */
#include "os/aarch64.inc"

/* Every processor has the same NEON state. The trampolines deal with SVE themselves. */
function luge_machine_init
	ret
end luge_machine_init

#define NEON_BYTES 512

/* Marked as a signal frame: otherwise gdb stops at a frame that lies above its caller's. */
function luge_call_on_stack
	.cfi_signal_frame
	enter_frame 32
	.cfi_def_cfa_register x29
	mrs	x3, fpcr
	mrs	x4, fpsr
	stp	x3, x4, [x29, #16]
	cmp	x2, #0
	csel	x2, x29, x2, eq
	and	x2, x2, #-16
	sub	sp, x2, #NEON_BYTES
	each_neon_pair stp
	msr	fpcr, xzr

	mov	x2, x0
	mov	x0, x1
	blr	x2

	each_neon_pair ldp
	ldp	x3, x4, [x29, #16]
	msr	fpcr, x3
	msr	fpsr, x4
	mov	sp, x29
	leave_frame 32
	ret
end luge_call_on_stack
