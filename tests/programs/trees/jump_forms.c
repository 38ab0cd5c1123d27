/*
 * Tail calls in each form that x86-64 has, to each form of target. Every function here is called as
 * often as the argument says, and then its name is printed. Those that end in "_out" jump to code
 * that is not traced, and the others reach callee().
 */
#include <stdlib.h>

#include "check.h"

struct form {
	/* The seventh argument is a word of stack that the function may use. */
	void (*function)(long, long, long, long, long, long, long);
	const char *name;
};

extern const struct form __start_forms[], __stop_forms[];

__asm__(".macro sled function, kind, head:vararg\n"
	"	.p2align 1\n"
	"1:	.byte \\head, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0\n"
	"	.pushsection xray_instr_map, \"a\"\n"
	"	.quad 1b - .\n"
	"	.quad \\function - .\n"
	"	.byte \\kind, 1, 2\n"
	"	.zero 13\n"
	"	.popsection\n"
	".endm\n"

	".macro form name, setup, jump\n"
	"	.p2align 4\n"
	"	.type \\name, @function\n"
	"\\name:	sled \\name, 0, 0xeb, 9\n"
	"	\\setup\n"
	"	sled \\name, 2, 0xeb, 9\n"
	"	\\jump\n"
	"	.size \\name, . - \\name\n"
	"	.pushsection .rodata\n"
	"2:	.asciz \"\\name\"\n"
	"	.section forms, \"a\"\n"
	"	.quad \\name, 2b\n"
	"	.popsection\n"
	".endm\n"

	".macro two_loads first, first_value, second, second_value\n"
	"	mov $\\first_value, %\\first\n"
	"	mov $\\second_value, %\\second\n"
	".endm\n"

	".pushsection .data\n"
	".p2align 3\n"
	"	.quad plain\n"
	"pointer: .quad callee\n"
	"plain_pointer: .quad plain\n"
	"libc_pointer: .quad getpid\n"
	".text\n"

	".p2align 4\n"
	"	nop\n"
	"padded:	endbr64\n"
	"	nop\n"
	".type callee, @function\n"
	"callee:	sled callee, 0, 0xeb, 9\n"
	"	sled callee, 1, 0xc3, 0x2e\n"
	".size callee, . - callee\n"
	"form short, nop, \"jmp callee\"\n"
	"plain:	ret\n"
	"form short_out, nop, \"jmp plain\"\n"
	"like_endbr: rep ret\n"
	"like_mold: mov $0, %r8d; ret\n"
	"like_sled: call *plain_pointer(%rip); ret\n"
	"stub: jmp *pointer(%rip)\n"
	"plain_stub: jmp *plain_pointer(%rip)\n"
	"ibt_stub: endbr64; .byte 0xf2; jmp *pointer(%rip)\n"
	"mold_stub: endbr64; mov $1, %r11d; jmp *pointer(%rip)\n"

	".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
	"form in_\\register, \"mov $callee, %\\register\", \"jmp *%\\register\"\n"
	"form at_\\register, \"mov $pointer, %\\register\", \"jmp *(%\\register)\"\n"
	"form index_\\register, \"mov $2, %\\register\", \"jmp *pointer - 16(, %\\register, 8)\"\n"
	".endr\n"
	"form register_out, \"mov $plain, %rax\", \"jmp *%rax\"\n"
	"form byte_offset, \"mov $pointer + 8, %rax\", \"jmp *-8(%rax)\"\n"
	"form byte_offset_out, \"mov $pointer, %rax\", \"jmp *8(%rax)\"\n"
	"form long_offset, \"mov $pointer + 4096, %r9\", \"jmp *-4096(%r9)\"\n"
	"form scale_1, \"two_loads rax, pointer-3, rcx, 3\", \"jmp *(%rax, %rcx)\"\n"
	"form scale_2, \"two_loads r8, pointer+10, rdx, 3\", \"jmp *-16(%r8, %rdx, 2)\"\n"
	"form scale_4, \"two_loads rdi, pointer-524, r11, 3\", \"jmp *512(%rdi, %r11, 4)\"\n"
	"form no_index, nop, \"jmp *pointer\"\n"
	"form on_stack, \"movq $callee, 8(%rsp)\", \"jmp *8(%rsp)\"\n"
	"form relative, nop, \"jmp *pointer(%rip)\"\n"
	"form relative_out, nop, \"jmp *plain_pointer(%rip)\"\n"
	"form libc_out, nop, \"jmp getpid@PLT\"\n"
	"form libc_pointer_out, nop, \"jmp *libc_pointer(%rip)\"\n"
	".irp target, callee, padded, stub, ibt_stub, mold_stub\n"
	"form to_\\target, nop, \"jmp \\target\"\n"
	"form through_\\target, \"mov $\\target, %rax\", \"jmp *%rax\"\n"
	".endr\n"
	".irp target, plain, plain_stub, like_endbr, like_mold, like_sled\n"
	"form \\target\\()_out, \"mov $\\target, %rax\", \"jmp *%rax\"\n"
	".endr\n"
	".popsection\n");

UNTRACED int main(int argc, char **argv)
{
	CHECK(argc == 2);
	for (const struct form *form = __start_forms; form < __stop_forms; form++) {
		for (int i = atoi(argv[1]); i; i--)
			form->function(0, 0, 0, 0, 0, 0, 0);
		puts(form->name);
	}
	return 0;
}
