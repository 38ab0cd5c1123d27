/* See machine.h. */
#pragma once

#include <time.h>

_Static_assert(sizeof(time_t) == sizeof(long), "the system calls used here take 32-bit times");

/* The calls that take 64-bit sizes and 32-bit users have other names. */
#undef SYS_fcntl
#undef SYS_ftruncate
#undef SYS_geteuid
#define SYS_fcntl SYS_fcntl64
#define SYS_ftruncate SYS_ftruncate64
#define SYS_geteuid SYS_geteuid32
#define SYS_mmap SYS_mmap2
#define SYS_newfstatat SYS_fstatat64

/* A pair of registers starts at an even one. */
#define LUGE_EVEN_64(value) (uint32_t)(value), (uint32_t)((uint64_t)(value) >> 32)
#define LUGE_ODD_64(value) 0, LUGE_EVEN_64(value)
#define LUGE_MMAP_OFFSET(offset) ((uint64_t)(offset) / 4096)

#define LUGE_RELOCATION_PLT_SLOT R_ARM_JUMP_SLOT
#define LUGE_RELOCATION_GOT_SLOT R_ARM_GLOB_DAT
#define LUGE_UNWIND_SEGMENT PT_ARM_EXIDX

#define LUGE_FIRST_LIBC_VERSION "GLIBC_2.4"
#define LUGE_MULTIPLE_THREADS_OFFSET 0

/* The program's registers at a sled, as arm.S lays them out on the stack. */
struct luge_registers {
	uint32_t general[15]; /* r0 to r12, the stack pointer and the link register */
	uint32_t flags;
	const uint32_t *return_address;
};

/* r7 may be the frame pointer, so the compiler cannot be asked to put the call's number in it. */
static inline long luge_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r0 __asm__("r0") = a;
	register long r1 __asm__("r1") = b;
	register long r2 __asm__("r2") = c;
	register long r3 __asm__("r3") = d;
	register long r4 __asm__("r4") = e;
	register long r5 __asm__("r5") = f;
	register long r6 __asm__("r6") = number;

	__asm__ volatile("mov ip, r7\n"
			 "mov r7, r6\n"
			 "svc #0\n"
			 "mov r7, ip"
			 : "+r"(r0)
			 : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6)
			 : "ip", "memory");
	return r0;
}

/*
 * Stores to `target` if `*check` equals the stamp. A signal in between clears the exclusive
 * monitor. Arm advises against a load between the exclusive load and store, since it could evict
 * the monitored cache line, but `check` is in that same line.
 */
static inline bool luge_store_if(uint64_t *target, uint64_t value, const uint64_t *check,
				 uint64_t stamp)
{
	uint64_t seen;
	uint32_t failed;

	__asm__ volatile("1:	ldrexd	%Q0, %R0, [%2]\n"
			 "	ldrd	%Q0, %R0, [%4]\n"
			 "	cmp	%Q0, %Q5\n"
			 "	it	eq\n"
			 "	cmpeq	%R0, %R5\n"
			 "	bne	2f\n"
			 "	strexd	%1, %Q3, %R3, [%2]\n"
			 "	cmp	%1, #0\n"
			 "	bne	1b\n"
			 "2:	dmb	ishst"
			 : "=&r"(seen), "=&r"(failed)
			 : "r"(target), "r"(value), "r"(check), "r"(stamp)
			 : "cc", "memory");
	return seen == stamp;
}

/* A signal handler that runs between the two stores either fills the pair or leaves it alone. */
static inline bool luge_pair_commit(uint64_t pair[2], uint64_t stamp, uint64_t first,
				    uint64_t second)
{
	return luge_store_if(&pair[0], first, &pair[1], stamp) &&
	       luge_store_if(&pair[1], second, &pair[1], stamp);
}

static inline bool luge_has_fast_trampolines(void)
{
	return false;
}

/* No counter is sure to be readable here, so clock/ never calls this. */
static inline uint64_t luge_counter_read(void)
{
	return 0;
}
