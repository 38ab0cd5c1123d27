/* Whether a tail call goes to a traced function. tails.c is built without vector instructions. */
#pragma once

#include "os/machine.h"
#include "patch/island.h"

/* The slot kind for the jump that is about to be taken. */
unsigned luge_tail_kind(const struct luge_registers *registers);

/* Whether that jump goes straight to a traced function. */
bool luge_tail_is_direct(const struct luge_registers *registers);

/* The trampoline id for a tail sled. Call it once the object's entry sleds are patched. */
enum luge_trampoline_id luge_tail_trampoline(const uint8_t *sled);
