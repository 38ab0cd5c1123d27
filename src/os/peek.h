/* Reading the program's memory at an address that may be wrong. All is scalar code. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "os/task.h"

/* Whether the page that holds the address can be read at this moment. */
bool luge_is_readable(uintptr_t address);

/* Copies up to the first page that cannot be read, and returns how many bytes that was. */
size_t luge_peek(void *copy, uintptr_t address, size_t bytes);
/*
 * The same, but it also stops at a zero byte, which it does not count, and touches no page after
 * that one's. `is_whole` says whether it found one. A text on `own_stack` is cheaper to read, as no
 * other thread will unmap it.
 */
size_t luge_peek_text(char *copy, uintptr_t address, size_t bytes,
		      struct luge_stack_bounds own_stack, bool *is_whole);
