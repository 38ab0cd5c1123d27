/*
 * The wrapper that every stub enters. Its assembly keeps the arguments in a frame, asks
 * luge_wrapper_begin() for a route, and takes it. While the library function runs, that frame is
 * the only one of the agent's on the stack. It has unwind information and nothing to clean up, so
 * cancellation and exceptions pass through. The assembler includes this file for its constants.
 */
#pragma once

/* The routes. */
#define LUGE_ROUTE_JUMP 0        /* leave the frame, and jump through the slot */
#define LUGE_ROUTE_RETURN 1      /* return 0 */
#define LUGE_ROUTE_CALL 2        /* call through the slot, and then luge_wrapper_end() */
#define LUGE_ROUTE_CALL_WITH_7 3 /* the same, for a function that may have a seventh argument */

#define LUGE_CALL_ARGUMENTS 0
#define LUGE_CALL_SLOT 48
#define LUGE_CALL_BYTES 80

#ifndef __ASSEMBLER__

#include "features/libcalls/stubs.h"

struct luge_wrapped_call {
	uint64_t arguments[LUGE_ARGUMENTS_MAX];
	/* luge_wrapper_begin() fills in the rest. */
	void *const *slot;
	uint64_t sp;
	uint32_t function; /* its id; LUGE_FUNCTION_AT_SP if only its caller's end is recorded */
	uint32_t detach_count;
};

_Static_assert(offsetof(struct luge_wrapped_call, arguments) == LUGE_CALL_ARGUMENTS &&
		       offsetof(struct luge_wrapped_call, slot) == LUGE_CALL_SLOT &&
		       sizeof(struct luge_wrapped_call) <= LUGE_CALL_BYTES,
	       "for assembly");

/* `captures` is whether subjects and results are recorded. */
void luge_wrapper_init(bool captures);

/* Both leave errno alone. `sp` is the stack pointer that an entry sled would have there. */
int luge_wrapper_begin(struct luge_wrapped_call *call, const struct luge_stub_target *target,
		       uint64_t sp);
/* Returns the result. */
uint64_t luge_wrapper_end(const struct luge_wrapped_call *call, uint64_t result);

#endif
