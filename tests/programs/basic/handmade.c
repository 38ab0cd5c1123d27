/*
 * Sleds and a map written by hand, as no compiler at hand writes them: with the section in
 * SECTION, and entries of version VERSION. `liar` has an entry that points at ordinary code.
 */
#include "check.h"

#define QUOTE_AS_IS(text) #text
#define QUOTE(text) QUOTE_AS_IS(text)

__asm__(".macro entry sled, function, kind\n"
	"  .pushsection " QUOTE(
		SECTION) ", \"aw\", @progbits\n"
			 "  .if " QUOTE(
				 VERSION) " == 2\n"
					  "    .quad \\sled - .\n"
					  "    .quad \\function - .\n"
					  "  .else\n"
					  "    .quad \\sled, \\function\n"
					  "  .endif\n"
					  "  .byte \\kind, 0, " QUOTE(
						  VERSION) "\n"
							   "  .zero 13\n"
							   "  .popsection\n"
							   ".endm\n"
							   ".text\n"
							   ".p2align 4\n"
							   ".type honest, @function\n"
							   "honest: .byte 0xeb, 9\n"
							   "  .nops 9\n"
							   "  lea 1(%rdi), %rax\n"
							   "  .p2align 1\n"
							   "1: ret\n"
							   "  .nops 10\n"
							   "  entry honest, honest, 0\n"
							   "  entry 1b, honest, 1\n"
							   ".p2align 4\n"
							   ".type liar, @function\n"
							   "liar: movabs $0x100000002, %rax\n"
							   "  add %rdi, %rax\n"
							   "  ret\n"
							   "  entry liar, liar, 0\n");

long honest(long value);
long liar(long value);

int main(void)
{
	for (long i = 0; i < 10; i++)
		CHECK(honest(i) == i + 1 && liar(i) == i + 0x100000002);
	puts("ok");
}
