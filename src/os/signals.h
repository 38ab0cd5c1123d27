/* Holding signals off, in the kernel's terms: the C library will not block its own two. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint64_t luge_signal_set;

/*
 * Blocks all but SIGSYS, and returns the previous mask. A seccomp sandbox answers system calls
 * from its SIGSYS handler, and the kernel kills a thread that has it blocked.
 */
luge_signal_set luge_signals_block(void);
void luge_signals_restore(luge_signal_set mask);

luge_signal_set luge_signals_pending(void);

/* Takes back the blocked signal that comes with this error, unless it was pending before. */
void luge_signals_consume_for(int error, luge_signal_set pending_before);

/* Whether the calling thread admits SIGSYS. luge_signals_block() does not change the answer. */
bool luge_signals_admit_sandbox(void);

/*
 * Sets the mask for a thread of the agent's own, and returns the previous one. It admits SIGSYS if
 * asked to, and always the signal with which glibc applies setuid() and its kin to every thread: a
 * thread that kept that blocked for good would hang the caller.
 */
luge_signal_set luge_signals_leave_to_program(bool admit_sandbox);
