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
