/* Both the decoder and what is built on it. The assembler makes the code, and so is the judge. */
#include "features/libcalls/x86_64_flow.h"

#include "features/libcalls/x86_64_instruction.h"
#include "unit.h"

enum {
	RAX = 0,
	RBX = 3,
	RBP = 5,
	R13 = 13,
};

/* The addresses of some instructions, which are assembled as data. Labels 8 and 9 are taken. */
#define ASSEMBLE(text)                                                       \
	({                                                                   \
		struct luge_addresses code;                                  \
		__asm__(".pushsection .rodata; 8: " text "; 9: .popsection;" \
			"lea 8b(%%rip), %0; lea 9b(%%rip), %1"               \
			: "=r"(code.low), "=r"(code.high));                  \
		code;                                                        \
	})

static void check_length(struct luge_addresses code, const char *text)
{
	const uint8_t *start = (const uint8_t *)code.low, *end = (const uint8_t *)code.high;
	struct luge_x86_instruction instruction;

	assert_that(luge_x86_decode(&instruction, start, end) && instruction.end == end,
		    "%s has the wrong length", text);
	assert_that(!luge_x86_decode(&instruction, start, end - 1), "%s is read past its end",
		    text);
}

#define CHECK_LENGTH(text) check_length(ASSEMBLE(text), text)

TEST(every_form_of_operand_has_its_length)
{
	CHECK_LENGTH("ret");
	CHECK_LENGTH("add %%eax, %%r9d");
	CHECK_LENGTH("mov (%%rsp), %%rax");
	CHECK_LENGTH("mov (%%r13), %%rax");
	CHECK_LENGTH("mov 0x1000(%%rax, %%rbx, 8), %%rax");
	CHECK_LENGTH("mov 1(, %%rbx, 8), %%rax");
	CHECK_LENGTH("mov %%fs:0x28, %%rax");
	CHECK_LENGTH("lock cmpxchg %%ecx, 1(%%rip)");
}

TEST(every_form_of_immediate_has_its_length)
{
	CHECK_LENGTH("ret $8");
	CHECK_LENGTH("enter $8, $0");
	CHECK_LENGTH("movw $0x1234, 1(%%rax)");
	CHECK_LENGTH("addq $0x12345, (%%rax)");
	CHECK_LENGTH("mov $1, %%ax");
	CHECK_LENGTH("movabs $0x123456789, %%r11");
	CHECK_LENGTH("movabs 0x123456789, %%eax");
	CHECK_LENGTH("testb $1, (%%rax)");
	CHECK_LENGTH("testl $1, (%%rax)");
	CHECK_LENGTH("notl (%%rax)");
	CHECK_LENGTH("jne . + 1000");
	CHECK_LENGTH(".byte 0x66, 0x66, 0x48; call ."); /* as before __tls_get_addr */
}

TEST(escapes_and_vector_prefixes_have_their_length)
{
	CHECK_LENGTH("endbr64");
	CHECK_LENGTH("pshufd $1, (%%rax), %%xmm9");
	CHECK_LENGTH("pshufb 1(%%rip), %%xmm0");
	CHECK_LENGTH("palignr $1, %%xmm1, %%xmm0");
	CHECK_LENGTH("vzeroupper");
	CHECK_LENGTH("vpsrld $1, %%ymm1, %%ymm0");
	CHECK_LENGTH("vpermq $1, (%%r8), %%ymm0");
	CHECK_LENGTH("shlx %%ebx, %%eax, %%ecx");
	CHECK_LENGTH("vpternlogd $1, 64(%%rax), %%zmm1, %%zmm20");
}

static bool is_only_called(struct luge_addresses code, unsigned number)
{
	return luge_x86_is_only_called(code, (const uint8_t *)code.low, number);
}

#define ONLY_CALLS(number, text) assert_true(is_only_called(ASSEMBLE(text), number))
#define ESCAPES(number, text) assert_false(is_only_called(ASSEMBLE(text), number))

TEST(a_value_may_be_called_until_it_is_overwritten)
{
	ONLY_CALLS(RBX, "1: call *%%rbx; test %%eax, %%eax; js 1b; pop %%rbx; ret");
	ONLY_CALLS(RBX, "call *%%rbx; mov %%rax, %%rbx; mov %%rbx, %%rdi; ret");
	ONLY_CALLS(RBX, "call *%%rbx; sete %%bl; movzbl %%bl, %%eax; ret");
	ONLY_CALLS(RBP, "sub $8, %%rsp; mov 1(%%rip), %%rdi; call *%%rbp; xor %%ebp, %%ebp; ret");
	ONLY_CALLS(R13, "call *%%r13; mov %%rbp, %%rdi; jmp 1f; push %%r13; 1: ud2");
	ONLY_CALLS(RAX, "call *%%rax; mov %%rax, %%rdi; ret");
}

TEST(any_other_use_on_any_path_is_an_escape)
{
	ESCAPES(RBX, "call *%%rbx; cmp %%rax, %%rbx; pop %%rbx; ret");
	ESCAPES(RBX, "call *%%rbx; je 1f; pop %%rbx; ret; 1: mov %%rbx, (%%rax); ud2");
	ESCAPES(RBX, "push %%rbx; ud2");
	ESCAPES(RBX, "lea 1(%%rbx), %%rbx; ud2");
	ESCAPES(RBX, "lea (%%rax, %%rbx), %%rax; ud2");
	ESCAPES(RBX, "call *(%%rbx); ud2");
	ESCAPES(RBX, "vmovq %%rbx, %%xmm0; ud2");
	ESCAPES(RBX, "shlx %%rbx, %%rax, %%rcx; ud2");
	ESCAPES(RBP, "mov $1, %%ch; mov %%rbp, %%rax; ud2");
	ESCAPES(R13, "mov (%%r13), %%rax; ud2");
}

TEST(so_is_a_path_that_cannot_be_followed)
{
	ESCAPES(RBX, "call *%%rbx; jmp *%%rax");
	ESCAPES(RBX, "call *%%rbx; jne . + 1000; ud2");
	ESCAPES(RBX, "call *%%rbx; ret");
	ESCAPES(RBX, "call *%%rbx; .byte 0x06");
	ESCAPES(RAX, "nop; call *%%rax; ud2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_of_operand_has_its_length),
		cmocka_unit_test(every_form_of_immediate_has_its_length),
		cmocka_unit_test(escapes_and_vector_prefixes_have_their_length),
		cmocka_unit_test(a_value_may_be_called_until_it_is_overwritten),
		cmocka_unit_test(any_other_use_on_any_path_is_an_escape),
		cmocka_unit_test(so_is_a_path_that_cannot_be_followed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
