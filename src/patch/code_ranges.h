/* Where the code of patched objects lies: memory that a trampoline may read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Changes are made under the registry's lock. If the table is full, the range is left out. */
void luge_code_ranges_add(uintptr_t low, uintptr_t high);
void luge_code_ranges_remove(uintptr_t low);

/* Takes no lock and touches no vector register. */
bool luge_code_ranges_contain(uintptr_t address);
