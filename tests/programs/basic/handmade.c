/*
 * Sleds and a map written by hand, as no compiler at hand writes them: with the section in
 * SECTION, and entries of version VERSION. `liar` has an entry that points at ordinary code.
 */
#include "check.h"

#define QUOTE_AS_IS(text) #text
#define QUOTE(text) QUOTE_AS_IS(text)

#if defined(__aarch64__)
#define ENTRY_SLED "b .+32; .rept 7; nop; .endr\n"
#define EXIT_SLED ENTRY_SLED "ret\n"
#define ADD_ONE "add x0, x0, #1\n"
#define RETURN "ret\n"
#elif defined(__arm__)
#define ENTRY_SLED "b .+28; .rept 6; nop; .endr\n"
#define EXIT_SLED ENTRY_SLED "bx lr\n"
#define ADD_ONE "add r0, r0, #1\n"
#define RETURN "bx lr\n"
#else
#define ENTRY_SLED ".byte 0xeb, 9; .nops 9\n"
#define EXIT_SLED "ret; .nops 10\n"
#define ADD_ONE "inc %rdi; mov %rdi, %rax\n"
#define RETURN "ret\n"
#endif

// clang-format off
__asm__(".macro entry sled, function, kind\n"
	"  .pushsection " QUOTE(SECTION) ", \"aw\", %progbits\n"
	"  .if " QUOTE(VERSION) " == 2\n"
	"    .dc.a \\sled - .\n"
	"    .dc.a \\function - .\n"
	"  .else\n"
	"    .dc.a \\sled, \\function\n"
	"  .endif\n"
	"  .byte \\kind, 0, " QUOTE(VERSION) "\n"
	"  .zero 2 * " QUOTE(__SIZEOF_POINTER__) " - 3\n"
	"  .popsection\n"
	".endm\n"
	".text\n"
	".p2align 4\n"
	".type honest, %function\n"
	"honest:" ENTRY_SLED
	ADD_ONE
	"  .p2align 1\n"
	"1:" EXIT_SLED
	"  entry honest, honest, 0\n"
	"  entry 1b, honest, 1\n"
	".p2align 4\n"
	".type liar, %function\n"
	"liar: .rept 8\n" ADD_ONE ".endr\n"
	RETURN
	"  entry liar, liar, 0\n");
// clang-format on

long honest(long value);
long liar(long value);

int main(void)
{
	for (long i = 0; i < 10; i++)
		CHECK(honest(i) == i + 1 && liar(i) == i + 8);
	puts("ok");
}
