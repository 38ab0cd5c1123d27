/* Reading the program's registers at a patched sled, and the jump that follows a tail sled. */
#pragma once

#include "os/machine.h"

/* The sled that called the trampoline, and the kind and function id stored in that sled. */
const uint8_t *luge_decode_sled(const struct luge_registers *registers);
uint32_t luge_decode_word(const struct luge_registers *registers);
/* The stack pointer, adjusted so that it is equal at a function's entry and at its exits. */
uint64_t luge_decode_sp(const struct luge_registers *registers);

/* The number of integer argument registers, their values at an entry, and the result at an exit. */
extern const unsigned luge_argument_registers;
uint64_t luge_decode_argument(const struct luge_registers *registers, unsigned index);
uint64_t luge_decode_result(const struct luge_registers *registers);

/* The operands that the program gave to an event sled. They are untrusted. */
struct luge_user_event {
	bool is_typed;
	uint64_t type;
	uintptr_t address;
	uint32_t bytes; /* older compilers leave the rest of its register undefined */
};

struct luge_user_event luge_decode_user_event(const struct luge_registers *registers);
/* As luge_decode_sled(), for an event. */
const uint8_t *luge_decode_event_sled(const struct luge_registers *registers);

/* Where the jump after a tail sled goes; NULL unless it is direct. */
const uint8_t *luge_decode_direct_target(const uint8_t *sled);
bool luge_decode_is_conditional(const uint8_t *sled);
/* Where the jump that is about to be taken goes; NULL if it is not understood. */
const uint8_t *luge_decode_target(const struct luge_registers *registers);

/* Both take code that is readable, and read no more than the processor would. */

/* The pointer that a PLT entry jumps through; NULL for any other code. */
const uint8_t *const *luge_decode_stub(const uint8_t *code);
/* Whether a function's entry sled is patched by the agent. */
bool luge_decode_is_traced(const uint8_t *function);
