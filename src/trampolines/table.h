/* Fills the islands' table: which trampoline serves each enum luge_trampoline_id. */
#pragma once

#include <stdbool.h>

/* Call once, when the clock is chosen. Counts are shared if other processes add to the file. */
void luge_trampoline_table_init(bool counts_are_shared);

/*
 * Sends every sled to a general trampoline, or back to the fastest. The caller holds the registry's
 * lock. Returns 0 or a negative errno value.
 */
int luge_trampoline_table_set_general(bool is_general);
