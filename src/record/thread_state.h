/*
 * What the agent keeps for each thread, beside its cursor.
 *
 * An agent that is loaded into a running program takes its static TLS from a small reserve, which
 * the program's own plugins may need. So TLS holds only the way to the rest: what lasts for one
 * visit to the agent is on the thread's stack, and what lasts longer comes with its ring.
 */
#pragma once

#include "os/signals.h"
#include "os/switches.h"
#include "os/task.h"
#include "queue/cursor.h"

/* When it entered the agent, or its latest pause ended. All is 0 if it had no ring then. */
struct luge_pause_start {
	uint64_t ticks;
	uint64_t gap_ticks; /* that ended then and is yet to be explained */
	/* These are the thread's. They may be from earlier, if it has hardly waited since. */
	uint64_t processor_ns;
	uint64_t off_ns; /* the monotonic clock less the processor's */
	struct luge_switches switches;
};

/* One visit to the agent: see section.h. */
struct luge_agent_section {
	luge_signal_set mask;
	uint64_t position; /* the cursor's, once the thread has left */
	struct luge_pause_start pause;
	uint64_t lag_ticks;               /* see stamps.h */
	uint64_t slow_path_ticks;         /* when its latest slow path began */
	struct luge_workspace *workspace; /* while it is on the agent stack */
};

/* NULL unless the thread is inside the agent. */
extern LUGE_HIDDEN LUGE_THREAD_LOCAL struct luge_agent_section *luge_section;

/*
 * Declares a variable of which each thread with a ring has a copy, zero at first and kept through a
 * fork. LUGE_OWN() names the caller's. All other threads share one copy, which is fit only for
 * hints: code that they can reach asks luge_thread_has_variables() first.
 */
#define LUGE_PER_THREAD __attribute__((section("luge_per_thread")))
#define LUGE_OWN(variable) (*(__typeof__(&(variable)))luge_own_copy(&(variable)))

/* How far the thread's copies are from the shared ones. */
extern LUGE_HIDDEN LUGE_THREAD_LOCAL uintptr_t luge_variables_distance;

static inline void *luge_own_copy(const volatile void *shared)
{
	uintptr_t address = (uintptr_t)shared;

	/* The compiler must not take the result for a pointer into the shared copy. */
	__asm__("" : "+r"(address));
	return (void *)(address + luge_variables_distance);
}

static inline bool luge_thread_has_variables(void)
{
	return luge_variables_distance;
}

/* The thread's own stack. It is empty in the shared copy. */
extern LUGE_HIDDEN LUGE_PER_THREAD struct luge_stack_bounds luge_thread_stack;

/* Only these two are not scalar code. */

/* The room for one thread's copies. */
size_t luge_thread_variables_bytes(void);
/* Makes the caller's copies there, all zero. With NULL, it goes back to the shared ones. */
void luge_thread_variables_place(void *room);
