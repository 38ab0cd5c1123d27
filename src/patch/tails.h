/* Whether a tail call goes to a traced function. tails.c is built without vector instructions. */
#pragma once

#include <stddef.h>

#include "os/machine.h"
#include "patch/code_ranges.h"
#include "patch/island.h"

enum luge_tail_target {
	LUGE_TAIL_UNTRACED, /* or not known to be traced */
	LUGE_TAIL_TRACED,
	LUGE_TAIL_WRAPPER, /* code of the agent's that sees the end of the call */
};

/* Where the wrappers are. It is constant once any code leads there. */
extern LUGE_HIDDEN struct luge_code_range luge_tail_wrappers;
void luge_tails_set_wrappers(uintptr_t low, size_t bytes);

/* Whether a traced function begins at the address, which may be any. */
bool luge_tails_is_traced(const uint8_t *code);

/* Where the jump that is about to be taken goes. */
enum luge_tail_target luge_tail_target(const struct luge_registers *registers);

/* Whether that jump goes straight to a traced function. */
bool luge_tail_is_direct(const struct luge_registers *registers);

/* The trampoline id for a tail sled. Call it once the object's entry sleds are patched. */
enum luge_trampoline_id luge_tail_trampoline(const uint8_t *sled);
