/*
 * The few operations that C cannot express. The build names the architecture's header, which
 * defines struct luge_registers and these, without touching a vector register:
 *
 *   long luge_syscall(long number, long a, long b, long c, long d, long e, long f)
 *	Returns the result or a negative errno value. It leaves errno alone, is no cancellation
 *	point, and cannot be interposed.
 *
 *   bool luge_pair_commit(uint64_t pair[2], uint64_t stamp, uint64_t first, uint64_t second)
 *	Fills the pair if its second word is the stamp. No signal can divide the check from the
 *	store, but another thread can: only the owner may call it. The second word is never seen
 *	before the first.
 *
 *   bool luge_has_fast_trampolines(void)
 *
 *   uint64_t luge_counter_read(void)
 *	Reads the cycle counter that the fast trampolines read.
 *
 * It defines these constants:
 *
 *   LUGE_RELOCATION_PLT_SLOT, LUGE_RELOCATION_GOT_SLOT
 *	The R_ values of <elf.h> that bind a slot of the GOT to a symbol: for a PLT entry alone, and
 *	for any code.
 *
 *   LUGE_UNWIND_SEGMENT
 *	The PT_ value of the segment that has an object's table for unwinding.
 *
 *   LUGE_FIRST_LIBC_VERSION
 *	The oldest symbol version of glibc, which every release keeps.
 *
 *   LUGE_MULTIPLE_THREADS_OFFSET
 *	Where a thread's descriptor has the int `multiple_threads`, before glibc 2.32.
 *
 * It may also define LUGE_WIDE_TARGET (see os/wide.h), and the macros below.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

#include LUGE_MACHINE_HEADER

/*
 * How a 64-bit argument of a system call is passed after an even or an odd number of other
 * arguments, and how mmap's offset is passed.
 */
#ifndef LUGE_EVEN_64
#define LUGE_EVEN_64(value) (value)
#define LUGE_ODD_64(value) (value)
#define LUGE_MMAP_OFFSET(offset) (offset)
#endif

/* Learns what state the processor has. Call it once, before luge_call_on_stack(). */
void luge_machine_init(void);

/*
 * Runs the function with the default floating-point environment, and then puts back all vector,
 * mask and x87 state. It runs on the caller's own stack if `stack_top` is NULL. Otherwise the
 * caller blocks signals.
 */
void luge_call_on_stack(void (*function)(void *), void *argument, void *stack_top);
