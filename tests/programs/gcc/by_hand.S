/* Assembly that no compiler wrote. */
#define ANSWER 42

	.text
	.globl	by_hand
	.type	by_hand, @function
by_hand:
	mov	$ANSWER, %eax
	ret
	.size	by_hand, . - by_hand

	.section .note.GNU-stack, "", @progbits
