/* See machine.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "format/slot.h"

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

static inline bool luge_slot_commit(struct luge_slot *slot, uint64_t position,
				    struct luge_slot content)
{
	uint64_t value = slot->value;
	bool filled;

	__asm__ volatile("cmpxchg16b %1"
			 : "=@ccz"(filled), "+m"(*slot), "+a"(value), "+d"(position)
			 : "b"(content.value), "c"(content.tag)
			 : "memory");
	return filled;
}
