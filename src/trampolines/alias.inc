/* Gives a trampoline a second name, where an architecture has no faster one for the purpose. */
.macro alias name, target
	.globl	\name
	.hidden	\name
	.type	\name, %function
	.set	\name, \target
.endm
