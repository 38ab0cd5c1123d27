// Every general register, the direction flag, and all x87, vector and mask state that the processor
// has cross entry, exit and tail sleds unchanged, through several drains. So does errno.
// needs: xsave
// arch: x86_64 (it names the registers)
// exit: 0
// calls: empty=120000 jump_direct=40000 jump_indirect=40000 jump_out=40000
#include <cpuid.h>
#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "check.h"

enum {
	ROUNDS = 40000,
	COMPONENTS = 0xe7, /* x87, SSE, AVX and the three parts of AVX-512 */
	/* No calling convention keeps the arithmetic flags. */
	FLAGS = 0x400,
	/* Offsets in an xsave area. */
	X87_TAGS = 4,
	MXCSR = 24,
	X87_REGISTERS = 32,
	XMM_REGISTERS = 160,
	XMM_END = 416,
	HEADER = 512,
	AREA_BYTES = 4096,
};

struct state {
	_Alignas(64) uint8_t area[AREA_BYTES];
	uint64_t general[15];
	uint64_t flags;
};

struct state before, after, normal;
void (*callee)(void);

/* Loads `before`, calls `callee`, and stores `after`. */
void call_with_state(void);
__asm__(".text\n"
	".macro area instruction, state\n"
	"	mov $0xe7, %eax; xor %edx, %edx; \\instruction \\state(%rip)\n"
	".endm\n"
	"call_with_state:\n"
	".irp r, rbx, rbp, r12, r13, r14, r15, rax; push %\\r; .endr\n"
	"	area xsave64, normal\n"
	"	area xrstor64, before\n"
	"	.set at, 4096\n"
	".irp r, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
	"	mov before + at(%rip), %\\r; .set at, at + 8\n"
	".endr\n"
	"	pushq before + at(%rip); popfq\n"
	"	call *callee(%rip)\n"
	"	pushfq; popq after + at(%rip); cld\n"
	"	.set at, 4096\n"
	".irp r, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
	"	mov %\\r, after + at(%rip); .set at, at + 8\n"
	".endr\n"
	"	area xsave64, after\n"
	"	area xrstor64, normal\n"
	".irp r, rax, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr\n"
	"	ret\n");

TRACED void empty(void)
{
	KEEP();
}

UNTRACED void untraced(void)
{
	KEEP();
}

void (*target)(void) = empty;

TRACED void jump_direct(void)
{
	empty();
}

TRACED void jump_indirect(void)
{
	target();
}

TRACED void jump_out(void)
{
	untraced();
}

UNTRACED static void fill(void *bytes, size_t count)
{
	static uint32_t seed = 1;

	for (size_t i = 0; i < count; i++) {
		seed = seed * 1664525 + 1013904223;
		((uint8_t *)bytes)[i] = seed >> 24;
	}
}

UNTRACED static void fill_area(uint8_t *area)
{
	const uint16_t x87_control = 0x0c7f; /* single precision, towards zero */
	const uint32_t mxcsr = 0xffe1;       /* flush to zero, towards zero, two sticky flags */
	unsigned present, bytes, offset, unused;

	__asm__("xgetbv" : "=a"(present), "=d"(unused) : "c"(0));
	area[HEADER] = present & COMPONENTS;
	area[X87_TAGS] = 0xff;
	memcpy(area, &x87_control, sizeof(x87_control));
	memcpy(area + MXCSR, &mxcsr, sizeof(mxcsr));
	for (size_t i = 0; i < 8; i++)
		fill(area + X87_REGISTERS + 16 * i, 10);
	fill(area + XMM_REGISTERS, XMM_END - XMM_REGISTERS);
	for (unsigned component = 2; component < 8; component++) {
		if (!(area[HEADER] >> component & 1))
			continue;
		__cpuid_count(0xd, component, bytes, offset, unused, unused);
		CHECK(offset + bytes <= AREA_BYTES);
		fill(area + offset, bytes);
	}
}

UNTRACED static void check_across(void (*function)(void))
{
	fill(before.general, sizeof(before.general));
	fill(&before.flags, sizeof(before.flags));
	before.flags &= FLAGS;
	/* Older compilers jump through rax, so it already holds what they load. */
	if (function == jump_indirect)
		before.general[0] = (uintptr_t)target;
	callee = function;
	errno = EDOM;
	call_with_state();
	CHECK(errno == EDOM);
	CHECK(!memcmp(before.general, after.general, sizeof(before.general)));
	CHECK(before.flags == (after.flags & FLAGS));
	/* The control, status and tag words; then all that follows the mask of MXCSR. */
	CHECK(!memcmp(before.area, after.area, X87_TAGS + 1));
	CHECK(!memcmp(before.area + MXCSR, after.area + MXCSR, sizeof(uint32_t)));
	CHECK(!memcmp(before.area + X87_REGISTERS, after.area + X87_REGISTERS,
		      AREA_BYTES - X87_REGISTERS));
}

/* Untraced, so that the thread's first event is checked too. */
UNTRACED int main(void)
{
	void (*const functions[])(void) = {empty, jump_direct, jump_indirect, jump_out};

	fill_area(before.area);
	for (int i = 0; i < 4; i++) {
		for (int round = 0; round < ROUNDS; round++)
			check_across(functions[i]);
	}
	puts("ok");
}
