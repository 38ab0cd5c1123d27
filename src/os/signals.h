/* Blocking signals by raw system call, since the C library refuses to block its own two. */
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

/* Discards the blocked signal that a call raised with this error, unless it was already pending. */
void luge_signals_consume_for(int error, luge_signal_set pending_before);

/* Whether SIGSYS is unblocked in this thread. luge_signals_block() does not change that. */
bool luge_signals_admit_sandbox(void);

/*
 * Sets the mask for one of the agent's own threads, and returns the previous one. SIGSYS stays
 * unblocked on request. So, always, does the signal with which glibc applies setuid() and similar
 * calls to every thread: blocking it would hang their caller.
 */
luge_signal_set luge_signals_leave_to_program(bool admit_sandbox);

/* Whether the calling thread is running on its alternate signal stack. */
bool luge_signals_are_on_their_stack(void);
