/* What every assembly file for x86-64 includes: its notes, and macros with exact CFI. */
#include <cet.h>

	.section .note.GNU-stack, "", @progbits
	.text

.macro function name, visibility=.hidden
	.p2align 6
	.globl	\name
	\visibility \name
	.type	\name, @function
\name:
	.cfi_startproc
	_CET_ENDBR
.endm

.macro end name
	.cfi_endproc
	.size	\name, . - \name
.endm

.macro save registers:vararg
.irp register, \registers
	push	%\register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %\register, 0
.endr
.endm

.macro restore registers:vararg
.irp register, \registers
	pop	%\register
	.cfi_adjust_cfa_offset -8
	.cfi_restore %\register
.endr
.endm

/*
 * Ends a .cfi_remember_state, where the frame had this size. After .cfi_restore_state alone,
 * clang's assembler would make later adjustments from the size that it had last.
 */
.macro recall_frame bytes
	.cfi_restore_state
	.cfi_def_cfa_offset \bytes
.endm
