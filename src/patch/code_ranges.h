/* Where the code of patched objects lies: memory that a trampoline may read. */
#pragma once

/* For the assembler. */
#define LUGE_CODE_RANGE_LOW 0
#define LUGE_CODE_RANGE_BYTES __SIZEOF_POINTER__
#define LUGE_CODE_RANGE_STRIDE (2 * __SIZEOF_POINTER__)

#ifndef __ASSEMBLER__

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

/*
 * A reader that races with a reload may pair one range's start with another's size. At worst it
 * then reads the first bytes of code that the program is about to run, so no ordering is needed.
 */
struct luge_code_range {
	atomic_uintptr_t low;   /* 0 ends the table */
	atomic_uintptr_t bytes; /* 0 when the entry is free */
};

extern LUGE_HIDDEN struct luge_code_range luge_code_ranges[];

/* Changes are made under the registry's lock. If the table is full, the range is left out. */
void luge_code_ranges_add(uintptr_t low, uintptr_t high);
void luge_code_ranges_remove(uintptr_t low);

/* Takes no lock and touches no vector register. */
bool luge_code_ranges_contain(uintptr_t address);

#endif
