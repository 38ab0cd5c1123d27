/*
 * Timing the calls that LUGE_SNAPSHOT_ON names, and firing when one is slow. Only their sleds take
 * the hooked trampolines, so no other function pays. A call on the thread's own stack is watched by
 * its stack pointer, and so is seen to end in a tail callee or by unwinding too.
 */
#pragma once

#include "features/triggers/coroutine_calls.h"
#include "modules/id_table.h"
#include "options/triggers.h"
#include "os/machine.h"
#include "os/task.h"

enum {
	/* In place of a trigger's number: a timed function jumps to this one, and ends with it. */
	LUGE_TAIL_CALLEE = UINT8_MAX,
};

struct luge_timer {
	/* A new list is published here while no function has a number. */
	const struct luge_triggers *_Atomic triggers;
	struct luge_id_table trigger_numbers; /* from 1 */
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
	uint64_t duration_ns;
	uint64_t exit_ticks;
	uint64_t exit_position;
};

/* The feature's after_event and on_watched_event. */
void luge_timer_after_event(const struct luge_registers *registers, unsigned kind);
void luge_timer_on_watched_event(uint32_t word, uint64_t sp);

/* Its slow paths, for a struct luge_timed_thread and a struct luge_firing. */
void luge_timer_find_thread_callback(void *thread);
void luge_timer_fire_callback(void *argument);
