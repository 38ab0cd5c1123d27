/* See state.c. The mode's bits add to the general and NEON registers, FPCR and FPSR. */
#define SCALABLE 0
#define STREAMING 1
#define FFR 2
#define FLAGS 3

	.arch	armv8-a+sve

.macro each instruction, prefix, base, count
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
.if \n < \count
.ifc \prefix, x
	\instruction x\n, [\base, #\n * 8]
.else
.ifc \prefix, q
	\instruction q\n, [\base, #\n * 16]
.else
	\instruction \prefix\n, [\base, #\n, mul vl]
.endif
.endif
.endif
.endr
.endm

.macro vectors instruction, state, mode
	add	x9, \state, #1024
	tbnz	\mode, #SCALABLE, 8f
	each	\instruction, q, x9, 32
	b	9f
8:	each	\instruction, p, x9, 16
	add	x9, x9, #1024
	each	\instruction, z, x9, 32
9:
.endm

#define AFTER 768
#define MODE 776
#define FRAME_BYTES 1024

	.text
	.globl	pass_through
	.type	pass_through, %function
pass_through:
	sub	sp, sp, #FRAME_BYTES
	each	str, x, sp, 31
	add	x9, sp, #256
	each	str, q, x9, 32
	str	x1, [sp, #AFTER]
	str	x3, [sp, #MODE]

	tbz	x3, #STREAMING, 1f
	.inst	0xd503437f		/* smstart sm */
1:	tbz	x3, #FFR, 2f
	ptrue	p0.b, vl5
	wrffr	p0.b
2:	vectors	ldr, x0, x3
	ldp	x9, x10, [x0, #256]
	and	x9, x9, #0x07c00000
	msr	fpcr, x9
	msr	fpsr, x10
	and	x10, x10, #0xf0000000
	msr	nzcv, x10
	mov	x30, x0
	str	x2, [sp, #MODE + 8]
	each	ldr, x, x30, 30
	ldr	x30, [sp, #MODE + 8]

	blr	x30

	ldr	x30, [sp, #AFTER]
	each	str, x, x30, 30
	stp	xzr, xzr, [x30, #16 * 8]	/* any call may change x16 and x17 */
	ldr	x3, [sp, #MODE]
	mrs	x9, fpcr
	mrs	x10, fpsr
	stp	x9, x10, [x30, #256]
	tbz	x3, #FLAGS, 3f
	mrs	x9, nzcv
	str	x9, [x30, #272]
3:	vectors	str, x30, x3
	tbz	x3, #FFR, 4f
	rdffr	p0.b
	add	x9, x30, #512
	str	p0, [x9]
4:	tbz	x3, #STREAMING, 5f
	mrs	x9, S3_3_C4_C2_2	/* svcr */
	str	x9, [x30, #280]
	.inst	0xd503427f		/* smstop sm */

5:	msr	fpcr, xzr
	add	x9, sp, #256
	each	ldr, q, x9, 32
	each	ldr, x, sp, 31
	add	sp, sp, #FRAME_BYTES
	ret

	.section .note.GNU-stack, "", %progbits
