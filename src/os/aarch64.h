/* See machine.h. */
#pragma once

#define LUGE_RELOCATION_PLT_SLOT R_AARCH64_JUMP_SLOT
#define LUGE_RELOCATION_GOT_SLOT R_AARCH64_GLOB_DAT
#define LUGE_UNWIND_SEGMENT PT_GNU_EH_FRAME

#define LUGE_FIRST_LIBC_VERSION "GLIBC_2.17"
#define LUGE_MULTIPLE_THREADS_OFFSET 0

/* The program's registers at a sled, as aarch64.S lays them out on the stack. */
struct luge_registers {
	uint64_t general[32]; /* x0 to x30, and the stack pointer */
	uint64_t flags;
	const uint32_t *return_address;
};

static inline long luge_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;
	register long x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

/* Returning from any exception clears the exclusive monitor, and the store then fails. */
static inline bool luge_pair_commit(uint64_t pair[2], uint64_t stamp, uint64_t first,
				    uint64_t second)
{
	uint64_t old_first, old_second;
	uint32_t failed;

	__asm__ volatile("1:	ldxp	%0, %1, %3\n"
			 "	cmp	%1, %4\n"
			 "	b.ne	2f\n"
			 "	stxp	%w2, %5, %6, %3\n"
			 "	cbnz	%w2, 1b\n"
			 "2:"
			 : "=&r"(old_first), "=&r"(old_second), "=&r"(failed),
			   "+Q"(*(uint64_t(*)[2])pair)
			 : "r"(stamp), "r"(first), "r"(second)
			 : "cc", "memory");
	return old_second == stamp;
}

static inline bool luge_has_fast_trampolines(void)
{
	return true;
}

static inline uint64_t luge_counter_read(void)
{
	uint64_t ticks;

	/* Without the barrier, the reading could be taken ahead of earlier instructions. */
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}
