/* What every assembly file for AArch64 includes: its notes, and macros with exact CFI. */

	/* A GNU property: this code is fit for branch target identification and signed returns. */
	.section .note.gnu.property, "a"
	.p2align 3
	.long	4, 16, 5
	.asciz	"GNU"
	.long	0xc0000000, 4, 3, 0

	.section .note.GNU-stack, "", %progbits
	.text

.macro begin name, visibility
	.p2align 6
	.globl	\name
	\visibility \name
	.type	\name, %function
\name:
	.cfi_startproc
.endm

.macro function name, visibility=.hidden
begin \name, \visibility
	hint	#34			/* bti c */
.endm

.macro end name
	.cfi_endproc
	.size	\name, . - \name
.endm

.macro enter_frame bytes
	hint	#25			/* paciasp */
	.cfi_negate_ra_state
	stp	x29, x30, [sp, #-\bytes]!
	.cfi_def_cfa_offset \bytes
	.cfi_offset x29, -\bytes
	.cfi_offset x30, -\bytes + 8
	mov	x29, sp
.endm

.macro leave_frame bytes
	ldp	x29, x30, [sp], #\bytes
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	hint	#29			/* autiasp */
	.cfi_negate_ra_state
.endm

.macro each_neon_pair instruction
	\instruction q0, q1, [sp]
	\instruction q2, q3, [sp, #32]
	\instruction q4, q5, [sp, #64]
	\instruction q6, q7, [sp, #96]
	\instruction q8, q9, [sp, #128]
	\instruction q10, q11, [sp, #160]
	\instruction q12, q13, [sp, #192]
	\instruction q14, q15, [sp, #224]
	\instruction q16, q17, [sp, #256]
	\instruction q18, q19, [sp, #288]
	\instruction q20, q21, [sp, #320]
	\instruction q22, q23, [sp, #352]
	\instruction q24, q25, [sp, #384]
	\instruction q26, q27, [sp, #416]
	\instruction q28, q29, [sp, #448]
	\instruction q30, q31, [sp, #480]
.endm
