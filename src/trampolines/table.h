/* Fills the islands' table: which trampoline serves each enum luge_trampoline_id. */
#pragma once

#include <stdbool.h>

/* Call once, when the clock is chosen. Counts are shared if other processes add to the file. */
void luge_trampoline_table_init(bool counts_are_shared);
