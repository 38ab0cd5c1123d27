/* See machine.h. */
#pragma once

#include "base/macros.h"

/* Not AVX-512, which can lower the clock of the core that the traced program runs on. */
#define LUGE_WIDE_TARGET "avx2"

#define LUGE_RELOCATION_PLT_SLOT R_X86_64_JUMP_SLOT
#define LUGE_RELOCATION_GOT_SLOT R_X86_64_GLOB_DAT
#define LUGE_UNWIND_SEGMENT PT_GNU_EH_FRAME

#define LUGE_FIRST_LIBC_VERSION "GLIBC_2.2.5"
#define LUGE_MULTIPLE_THREADS_OFFSET 24

/* The program's registers at a sled, as x86_64.S lays them out on the stack. */
struct luge_registers {
	uint64_t general[16]; /* by their number in an instruction */
	uint64_t flags;
	const uint8_t *return_address;
};

static inline long luge_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

static inline bool luge_pair_commit(uint64_t pair[2], uint64_t stamp, uint64_t first,
				    uint64_t second)
{
	uint64_t old_first = pair[0];
	bool filled;

	__asm__ volatile("cmpxchg16b %1"
			 : "=@ccz"(filled), "+m"(*(uint64_t(*)[2])pair), "+a"(old_first),
			   "+d"(stamp)
			 : "b"(first), "c"(second)
			 : "memory");
	return filled;
}

LUGE_IF_PRESENT const unsigned __rseq_size;

/*
 * Emulators, valgrind and some sandboxes have no restartable sequences, and glibc registers a
 * thread for them only from 2.35. The agent does not do so itself: a thread can be registered only
 * once, and the program's allocator may count on being the one.
 */
static inline bool luge_has_fast_trampolines(void)
{
	return &__rseq_size && __rseq_size;
}

static inline uint64_t luge_counter_read(void)
{
	return __builtin_ia32_rdtsc();
}
