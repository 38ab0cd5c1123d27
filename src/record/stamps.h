/*
 * Chooses the time that a slot gets: the clock's, or the latest sample's (queue/sample.h). All is
 * scalar code.
 *
 * Under the sampled clock, only events on the thread's own stack are sampled. A coroutine can move
 * between threads, and only exact times put its events in order.
 */
#pragma once

#include "os/task.h"

typedef uint64_t luge_stamper(unsigned kind, uint64_t sp);

/* For a plain event, with the whole of its stack pointer. */
uint64_t luge_stamp_event(unsigned kind, uint64_t sp);
/* For an event that must be exact under any clock. */
uint64_t luge_stamp_exactly(unsigned kind, uint64_t sp);

/* An exact call has jumped to another function, whose end must then be exact too. */
void luge_stamps_follow_jump(uint64_t sp);

/*
 * A thread's lag is how far its latest time is behind the clock. A lag above this limit means that
 * the next sample is overdue. Set the limit before any thread records.
 */
void luge_stamps_set_usual_lag(uint64_t ticks);
/* The calling thread's lag at this time if a sample is overdue, and otherwise 0. */
uint64_t luge_stamps_overdue_lag(uint64_t ticks);

/* Whether so many events have read the clock that the helper should be woken. */
bool luge_stamps_want_samples(void);

/*
 * A pause has an exact length, but it begins at the latest sample. An exact start would be a sample
 * too, and would weigh calls by their number of events. So the slots of an agent section are early
 * by a lag, which the first of these measures.
 */
void luge_stamps_begin_section(void);
uint64_t luge_stamp_in_section(uint64_t ticks);
/* The same time, for comparing with slots and not for recording. */
uint64_t luge_stamp_with_lag(uint64_t ticks);
/* If a sample was overdue as the section began, drops its lag and returns that. Otherwise 0. */
uint64_t luge_stamps_catch_up(void);

/* The thread has declared a coroutine's stack. */
void luge_stamps_note_coroutine(uint64_t low, uint64_t bytes);
/* Whether the address is between the lowest and the highest such stack of any thread. */
bool luge_stamps_may_be_coroutine(uint64_t sp);

/* The thread gets a ring. `bytes` is 0 if its stack is not known. */
void luge_stamps_begin_thread(struct luge_stack_bounds stack);
void luge_stamps_after_fork_child(void);
