/*
 * Reading a patched sled, and the jump that follows a tail sled. Each architecture has a
 * decode_ARCH.c, which is built without vector instructions.
 */
#pragma once

#include "patch/island.h"
#include "trampolines/machine.h"

/* The kind and function id in the sled that called the trampoline. */
uint32_t luge_decode_word(const struct luge_registers *registers);
uint64_t luge_decode_sp(const struct luge_registers *registers);

/* At an entry and at an exit: the registers in which integers and pointers are passed. */
uint64_t luge_decode_argument(const struct luge_registers *registers, unsigned index);
uint64_t luge_decode_result(const struct luge_registers *registers);

/* What the program gave an event sled. None of it is to be trusted. */
struct luge_event {
	bool is_typed;
	uint16_t type;
	uintptr_t address;
	uint32_t bytes; /* older compilers leave the rest of its register undefined */
};

struct luge_event luge_decode_event(const struct luge_registers *registers);

/* The slot kind for the jump that is about to be taken. */
unsigned luge_decode_tail(const struct luge_registers *registers);

/* Whether the jump after a tail sled has a condition, and then the processor's number for it. */
bool luge_decode_condition(const uint8_t *sled, unsigned *condition);

/* Where the jump after a tail sled goes; NULL unless it is direct. */
const uint8_t *luge_decode_direct_target(const uint8_t *sled);
/* Whether the jump that is about to be taken goes straight to a traced function. */
bool luge_decode_is_direct_tail(const struct luge_registers *registers);

/* The route for a tail sled, once its object's entry sleds are patched. */
enum luge_route luge_decode_route(const uint8_t *sled);
