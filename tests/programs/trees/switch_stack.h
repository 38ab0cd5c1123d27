/* A switch of stacks that the agent is not told of. */
#pragma once

/* Saves the stack pointer in `from`, and goes on from `to`. */
void switch_stack(void **from, void *to);
/* A new stack has START_WORDS, and `switch_stack` returns to the one at RETURN_WORD. */
#if defined(__aarch64__)
#define START_WORDS 12
#define RETURN_WORD 11
__asm__(".text\n"
	"switch_stack:\n"
	"	sub sp, sp, #96\n"
	".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
	"	str x\\n, [sp, #8 * (\\n - 19)]\n"
	".endr\n"
	"	mov x2, sp\n"
	"	str x2, [x0]\n"
	"	mov sp, x1\n"
	".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n"
	"	ldr x\\n, [sp, #8 * (\\n - 19)]\n"
	".endr\n"
	"	add sp, sp, #96\n"
	"	ret\n");
#elif defined(__arm__)
#define START_WORDS 10
#define RETURN_WORD 9
__asm__(".text\n"
	"switch_stack:\n"
	"	push {r3-r11, lr}\n"
	"	str sp, [r0]\n"
	"	mov sp, r1\n"
	"	pop {r3-r11, pc}\n");
#else
#define START_WORDS 8
#define RETURN_WORD 6
__asm__(".text\n"
	"switch_stack:\n"
	".irp r, rbx, rbp, r12, r13, r14, r15; push %\\r; .endr\n"
	"	mov %rsp, (%rdi)\n"
	"	mov %rsi, %rsp\n"
	".irp r, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr\n"
	"	ret\n");
#endif
