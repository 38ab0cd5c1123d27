/* Reading the program's memory at an address that may be wrong. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Copies up to the first page that cannot be read, and returns how many bytes that was. */
size_t luge_peek(void *copy, uintptr_t address, size_t bytes);
