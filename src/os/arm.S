/* luge_call_on_stack(): see machine.h. */
#include "os/arm.inc"

#define AT_HWCAP 16
#define HWCAP_VFP_D32 (1 << 19)

.macro address_of register, symbol
	movw	\register, #:lower16:\symbol - (1f + 8)
	movt	\register, #:upper16:\symbol - (1f + 8)
1:	add	\register, pc, \register
.endm

function luge_machine_init
	enter_frame r4, lr
	mov	r0, #AT_HWCAP
	bl	getauxval
	address_of r1, features
	str	r0, [r1]
	pop	{r4, pc}
end luge_machine_init

/* Marked as a signal frame: otherwise gdb stops at a frame that lies above its caller's. */
function luge_call_on_stack
	.cfi_signal_frame
	enter_frame r4, r5, r6, lr
	mov	r4, sp
	.cfi_def_cfa_register r4
	cmp	r2, #0
	moveq	r2, sp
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

	.bss
	.p2align 2
features:				/* the hardware capabilities */
	.zero	4
