/* Reading the program's memory at an address that may be wrong. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the page that holds the address can be read at this moment. */
bool luge_is_readable(uintptr_t address);

/* Copies up to the first page that cannot be read, and returns how many bytes that was. */
size_t luge_peek(void *copy, uintptr_t address, size_t bytes);
