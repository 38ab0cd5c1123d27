/* Which trampoline serves each of an island's routes. */
#pragma once

#include <stdbool.h>

/* Call once, when the clock is chosen. Counts are shared if other processes add to the file. */
void luge_trampoline_table_init(bool counts_are_shared);
