/*
 * Following a function's address through a register. Without a PLT, as in Rust, a compiler often
 * loads a slot once and calls through the register. That load may get a stub's address instead,
 * unless the program could see the difference.
 */
#pragma once

#include "patch/nearby.h"

/*
 * Whether every path from `start` only calls the value that the register has there, until that is
 * overwritten. It answers no when in doubt. It does not follow exceptions to their handlers.
 */
bool luge_x86_is_only_called(struct luge_addresses function, const uint8_t *start,
			     unsigned register_number);
