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

/* The slot kind for the jump that is about to be taken. */
unsigned luge_decode_tail(const struct luge_registers *registers);

/* Whether the jump after a tail sled has a condition, and then the processor's number for it. */
bool luge_decode_condition(const uint8_t *sled, unsigned *condition);

/* The route for a tail sled, once its object's entry sleds are patched. */
enum luge_route luge_decode_route(const uint8_t *sled);
