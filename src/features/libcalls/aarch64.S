/*
 * The stubs and the wrapper: see stubs.h and wrapper.h. A stub's target is in x17. The wrapper goes
 * on as a PLT entry does, with the slot's address in x16, by which the loader knows what to bind.
 */
#include "features/libcalls/stubs.h"
#include "features/libcalls/wrapper.h"
#include "os/aarch64.inc"

/* The frame, from sp. */
#define SEVENTH_ARGUMENT 16
#define CALL 32
#define FRAME_BYTES (CALL + LUGE_CALL_BYTES)

.macro each_argument move_pair, move
	\move_pair x0, x1, [sp, #CALL + LUGE_CALL_ARGUMENTS]
	\move_pair x2, x3, [sp, #CALL + LUGE_CALL_ARGUMENTS + 16]
	\move_pair x4, x5, [sp, #CALL + LUGE_CALL_ARGUMENTS + 32]
	\move	x6, [sp, #SEVENTH_ARGUMENT]
.endm

/* Leaves the frame by an instruction, after which the frame's CFI holds again. */
.macro leave_by instruction:vararg
	.cfi_remember_state
	leave_frame (FRAME_BYTES)
	\instruction
	.cfi_restore_state
.endm

function luge_library_call
	enter_frame (FRAME_BYTES)
	each_argument stp, str
	add	x0, sp, #CALL
	mov	x1, x17
	add	x2, sp, #FRAME_BYTES
	bl	luge_wrapper_begin
	cmp	w0, #LUGE_ROUTE_RETURN
	b.ne	1f
	mov	x0, #0
	leave_by ret

1:	cmp	w0, #LUGE_ROUTE_CALL
	each_argument ldp, ldr
	ldr	x16, [sp, #CALL + LUGE_CALL_SLOT]
	ldr	x17, [x16]
	b.hs	2f
	leave_by br x17

2:	blr	x17
	mov	x1, x0
	add	x0, sp, #CALL
	bl	luge_wrapper_end
	leave_frame (FRAME_BYTES)
	ret
end luge_library_call

begin luge_stubs, .hidden
	.set	.Loffset, 0
.rept LUGE_STUB_COUNT
	hint	#38			/* bti jc */
	adrp	x17, luge_stub_targets + .Loffset
	add	x17, x17, #:lo12:luge_stub_targets + .Loffset
	b	luge_library_call
	.set	.Loffset, .Loffset + LUGE_TARGET_BYTES
.endr
end luge_stubs
