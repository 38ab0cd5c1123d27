/*
 * Timing the calls that LUGE_SNAPSHOT_ON names, and firing when one is slow. Only their sleds take
 * the hooked trampolines, so no other function pays. A call on the thread's own stack is watched by
 * its stack pointer, and so is seen to end in a tail callee or by unwinding too.
 */
#pragma once

#include "features/triggers/coroutine_calls.h"
#include "format/layout.h"
#include "modules/id_table.h"
#include "options/triggers.h"
#include "os/machine.h"
#include "os/task.h"

enum {
	/* In place of a trigger's number: a timed function jumps to this one, and ends with it. */
	LUGE_TAIL_CALLEE = UINT8_MAX,
};

struct luge_timer {
	struct luge_triggers triggers;
	struct luge_id_table trigger_numbers; /* from 1 */

	/* Each process has its own. Racing updates can only bend the rate limit a little. */
	struct luge_header *header;
	_Atomic uint64_t fired_count;
	_Atomic uint64_t fired_ns; /* of the latest to fire */
	_Atomic uint64_t fired_duration_ns;
};

extern LUGE_HIDDEN struct luge_timer luge_timer;

struct luge_timed_thread {
	struct luge_stack_bounds stack;
	uint32_t serial; /* 0 until the stack is known */
};

struct luge_firing {
	const struct luge_timed_call *call;
	const struct luge_timed_thread *thread; /* on which it has ended */
	const struct luge_trigger *trigger;
	uint64_t now_ns;
	uint64_t exit_ticks;
	uint64_t exit_position;
};

/* Counts a slow call that gets no snapshot. */
static inline void luge_timer_hold_back(void)
{
	atomic_fetch_add_explicit(&luge_timer.header->triggers_held_back, 1, memory_order_relaxed);
}

/* The feature's after_event and on_watched_event. */
void luge_timer_after_event(const struct luge_registers *registers, unsigned kind);
void luge_timer_on_watched_event(uint32_t word, uint64_t sp);

/* Its slow paths, for a struct luge_timed_thread and a struct luge_firing. */
void luge_timer_find_thread_callback(void *thread);
void luge_timer_fire_callback(void *argument);
