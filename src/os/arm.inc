/* What every assembly file for 32-bit ARM includes: its notes, and macros with exact CFI. */

	.section .note.GNU-stack, "", %progbits
	.text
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
