/* See state.c. Mode 1 adds d16 to d31. The stack is not aligned to 8, as it need not be at a sled. */
	.syntax	unified
	.arm
	.fpu	vfpv3

	.text
	.globl	pass_through
	.type	pass_through, %function
pass_through:
	push	{r4-r11, lr}
	vpush	{d8-d15}
	push	{r0-r3}

	add	r4, r0, #64
	vldm	r4!, {d0-d15}
	cmp	r3, #0
	vldmne	r4, {d16-d31}
	ldrd	r4, r5, [r0, #56]
	bic	r4, r4, #0xff00		/* traps */
	bic	r4, r4, #0x3f0000	/* short vectors */
	vmsr	fpscr, r4
	msr	apsr_nzcvqg, r5
	mov	lr, r2
	ldm	r0, {r0-r12}

	blx	lr

	ldr	lr, [sp, #4]
	stm	lr, {r0-r12}
	vmrs	r4, fpscr
	mrs	r5, apsr
	strd	r4, r5, [lr, #56]
	pop	{r0-r3}
	add	r4, r1, #64
	vstm	r4!, {d0-d15}
	cmp	r3, #0
	vstmne	r4, {d16-d31}

	mov	r4, #0
	vmsr	fpscr, r4
	vpop	{d8-d15}
	pop	{r4-r11, pc}

	.section .note.GNU-stack, "", %progbits
