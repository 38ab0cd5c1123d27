/*
 * The timed calls that are open on coroutine stacks, where any thread may come to end them. The
 * table takes no lock and calls no libc function, so trampolines and signal handlers can use it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Kept outside the ring, which may wrap many times during the call. */
struct luge_timed_call {
	uint64_t sp;
	uint64_t entry_ns;
	uint64_t entry_ticks;
	uint64_t entry_position;
	uint32_t function;
	uint32_t change_count;
	uint32_t thread_serial;
	bool has_jumped;
};

/* An assignment could become a call of memcpy, which may change vector registers. */
static inline void luge_timed_call_copy(struct luge_timed_call *to,
					const struct luge_timed_call *from)
{
	to->sp = from->sp;
	to->entry_ns = from->entry_ns;
	to->entry_ticks = from->entry_ticks;
	to->entry_position = from->entry_position;
	to->function = from->function;
	to->change_count = from->change_count;
	to->thread_serial = from->thread_serial;
	to->has_jumped = from->has_jumped;
}

/* The table has no call at this one's stack pointer. If its set is full, another is dropped. */
void luge_coroutine_calls_put(const struct luge_timed_call *call);
/* Takes out the call at this stack pointer. If there is none, returns false and leaves `call`. */
bool luge_coroutine_calls_take(uintptr_t sp, struct luge_timed_call *call);
