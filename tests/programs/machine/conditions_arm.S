/* A conditional tail call, which no clang at hand makes, with the sleds that it would have. */
	.arm

.macro sled kind
1:	b	. + 28
.rept 6
	.inst	0xe320f000
.endr
	.pushsection xray_instr_map, "ao", %progbits, jumps_if
	.long	1b - ., .Lstart - .
	.byte	\kind, 0, 2, 0, 0, 0, 0, 0
	.popsection
.endm

	.text
	.globl	jumps_if
	.type	jumps_if, %function
jumps_if:
.Lstart:	sled	0
	cmp	r0, #0
	sled	1
	bne	leaf
	sled	1
	bx	lr
	.size	jumps_if, . - jumps_if

	.section .note.GNU-stack, "", %progbits
