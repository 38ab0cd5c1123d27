/* Each shape that gcc gives a function's entry and exits. See test_gcc.py for the calls. */
#include "check.h"

/* So that there is neither a clone nor a folded twin, whatever the flags. */
#define WHOLE __attribute__((noipa))

static __thread volatile int per_thread = 5;

WHOLE int leaf(int x)
{
	return x + per_thread;
}

WHOLE int jumps(int x)
{
	return leaf(x + 1);
}

#ifdef __CET__
typedef int (*unchecked)(int) __attribute__((nocf_check));
#else
typedef int (*unchecked)(int);
#endif

WHOLE int jumps_indirectly(unchecked function, int x)
{
	return function(x);
}

WHOLE __attribute__((cold)) int rare(int x)
{
	return -x;
}

WHOLE int splits(int x)
{
	if (x == 7)
		return 3 * rare(x) + 1;
	return x;
}

WHOLE int switches(int x)
{
	switch (x) {
	case 0:
		return leaf(1) + 1;
	case 1:
		return leaf(2) * 3;
	case 2:
		return leaf(3) ^ 9;
	case 3:
		return leaf(4) - 7;
	case 4:
		return leaf(5) | 64;
	default:
		return 0;
	}
}

/* clang-tidy reads this file too, and clang has no nested functions. */
#ifndef __clang__
WHOLE int encloses(int x)
{
	WHOLE int nested(int y)
	{
		return x + y;
	}

	return 2 * nested(3);
}
#else
int encloses(int x);
#endif

/* Nothing here is the compiler's, though it looks so. */
WHOLE int has_assembly(void)
{
	int result;

	__asm__ volatile(".macro own_return\n"
			 "ret\n"
			 ".endm\n"
			 "{lea -128(%%rsp), %%rsp|lea rsp, [rsp - 128]}\n"
			 "call 1f\n"
			 "jmp 2f\n"
			 ".if 0\n"
			 "\t.type\timpostor, @function\n"
			 "impostor:\n"
			 "\tcall\t__luge_entry__\n"
			 "\tcall\t__return__\n"
			 "\tret\n"
			 ".endif\n"
			 "1:\t{mov $11, %0|mov %0, 11}\n"
			 "own_return\n"
			 "2:\t{lea 128(%%rsp), %%rsp|lea rsp, [rsp + 128]}\n"
			 ".purgem own_return"
			 : "=r"(result));
	return result;
}

WHOLE __attribute__((naked)) int naked(void)
{
	__asm__(".byte 0xb8, 13, 0, 0, 0\n" /* mov $13, %eax, in either syntax */
		"ret");
}

struct interrupt_frame;

__attribute__((used, interrupt, target("general-regs-only"))) void
on_interrupt(struct interrupt_frame *frame)
{
}

UNTRACED int opted_out(int x)
{
	return leaf(x) + 1;
}

WHOLE static int chosen(int x)
{
	return x + 17;
}

/* ld cannot reach an indirect function in this code model. */
#if defined __code_model_large__ && defined __PIC__
#define dispatched chosen
#else
/* The loader calls it before any sled is patched. */
static int (*choose(void))(int)
{
	return chosen;
}

int dispatched(int x) __attribute__((ifunc("choose")));
#endif

WHOLE __attribute__((noreturn)) void finishes(void)
{
	CHECK(write(1, "ok\n", 3) == 3);
	_exit(0);
}

/* Without optimisation, gcc writes it just after that function, which has no return of its own. */
__asm__(".pushsection .text\n"
	"ret\n"
	".popsection");

int main(void)
{
	CHECK(jumps(1) == 7);
	CHECK(jumps_indirectly((unchecked)(void *)leaf, 1) == 6);
	CHECK(splits(7) == -20 && splits(1) == 1);
	CHECK(switches(2) == 1);
	CHECK(encloses(4) == 14);
	CHECK(has_assembly() == 11);
	CHECK(naked() == 13);
	CHECK(opted_out(1) == 7);
	CHECK(dispatched(1) == 18);
	finishes();
}
