/*
 * All that the hot path reads. The assembler includes this file for the offsets.
 *
 * A thread's next slot is at `slots + (position & ring_mask)`. Where that offset is zero the event
 * takes the slow path, so one test covers a new thread, a thread inside the agent, a forked child
 * and a stopped recording.
 */
#pragma once

#define LUGE_CURSOR_POSITION 0
#define LUGE_CURSOR_SLOTS 8
#define LUGE_GATE_RING_MASK 0

#ifndef __ASSEMBLER__

#include <stdatomic.h>

#include "base/macros.h"
#include "platform/lock.h"

#define LUGE_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
/* A multiple of every page size. */
#define LUGE_GATE_BYTES 65536

/* Shared only with the thread's own signal handlers, so program order is all that is needed. */
struct luge_cursor {
	/* A hint: after a signal it can be behind, which costs one trip through the slow path. */
	volatile uint64_t position;
	char *volatile slots;
};

enum luge_gate_state {
	LUGE_GATE_FORKED,  /* all other state is still the parent's */
	LUGE_GATE_NO_FILE, /* the first event creates the trace */
	LUGE_GATE_OPEN,
	LUGE_GATE_STOPPED,
};

/* The kernel zeroes this in a child, even one that runs no atfork handler. */
struct luge_gate {
	_Alignas(LUGE_GATE_BYTES) _Atomic uint64_t ring_mask;
	_Atomic unsigned state;          /* enum luge_gate_state */
	_Atomic uint64_t triggers_fired; /* each process has its own allowance */
	struct luge_lock lock;           /* for leaving the first two states */
};

extern LUGE_HIDDEN LUGE_THREAD_LOCAL struct luge_cursor luge_cursor;
extern LUGE_HIDDEN struct luge_gate luge_gate;

_Static_assert(offsetof(struct luge_cursor, position) == LUGE_CURSOR_POSITION, "for assembly");
_Static_assert(offsetof(struct luge_cursor, slots) == LUGE_CURSOR_SLOTS, "for assembly");
_Static_assert(offsetof(struct luge_gate, ring_mask) == LUGE_GATE_RING_MASK, "for assembly");

static inline enum luge_gate_state luge_gate_state(void)
{
	/* Pairs with luge_gate_set(): whoever sees a state sees the set-up that led to it. */
	return atomic_load_explicit(&luge_gate.state, memory_order_acquire);
}

static inline void luge_gate_set(enum luge_gate_state state, uint64_t ring_mask)
{
	atomic_store_explicit(&luge_gate.ring_mask, ring_mask, memory_order_relaxed);
	atomic_store_explicit(&luge_gate.state, state, memory_order_release);
}

#endif
