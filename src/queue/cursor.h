/*
 * All that the hot path reads. The assembler includes this file for the offsets.
 *
 * A thread's next slot is at `slots + (position & ring_mask)`, with the offset also masked by
 * luge_hot_state's mask. If the offset is zero the event takes the slow path, so one test covers a
 * new thread, a thread inside the agent, a forked child and a stopped recording.
 *
 * In count mode `slots` is an array of counters, and `position` is luge_hot_state's count key plus
 * the number of counters. A key has its top bit set and is larger in every child. So an id is in
 * the array if the key plus the id has that bit and is below `position`.
 */
#pragma once

#define LUGE_CURSOR_POSITION 0
#define LUGE_CURSOR_SLOTS 8
#define LUGE_CURSOR_RING_MASK (8 + __SIZEOF_POINTER__)
#define LUGE_CURSOR_SAMPLED_LOW (8 + 2 * __SIZEOF_POINTER__)
#define LUGE_CURSOR_SAMPLED_BYTES (8 + 3 * __SIZEOF_POINTER__)
#define LUGE_CURSOR_WATCHED_SP (8 + 4 * __SIZEOF_POINTER__)
#define LUGE_CURSOR_JUMP_SP (8 + 5 * __SIZEOF_POINTER__)
#define LUGE_HOT_STATE_RING_MASK 0
#define LUGE_HOT_STATE_COUNT_KEY 8
#define LUGE_HOT_STATE_SAMPLE 16
/* The bit of the sample without which a sampled trampoline leaves the event to a general one. */
#define LUGE_SAMPLE_FOR_ASSEMBLY 1

#ifndef __ASSEMBLER__

#include <stdatomic.h>

#include "base/macros.h"
#include "os/lock.h"

/* Static TLS is scarce. See record/thread_state.h for where else a thread keeps things. */
#define LUGE_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
/* A multiple of every page size. */
#define LUGE_HOT_STATE_BYTES 65536

/* Shared only with the thread's own signal handlers, so program order is all that is needed. */
struct luge_cursor {
	/* A hint: after a signal it can be behind, which costs one trip through the slow path. */
	volatile uint64_t position;
	/* A signal handler can change `slots` and `ring_mask`, so read them as a pair. */
	char *volatile slots;
	volatile size_t ring_mask;
	/* Only an event whose stack pointer is in this range may take the time of the sample. */
	volatile uintptr_t sampled_low;
	volatile size_t sampled_bytes;
	/* An event with this stack pointer or a higher one goes to the features' on_watched_event.
	 */
	volatile uintptr_t watched_sp;
	/*
	 * The stack pointer of a tail call that is on its way to a wrapper, or 0. A signal handler
	 * that makes another meanwhile keeps that in the second word.
	 */
	volatile uintptr_t jump_sp;
	volatile uintptr_t interrupted_jump_sp;
	/* A thread that was refused a ring counts this many events as lost, and then asks again. */
	volatile uint16_t events_until_retry;
	uint16_t retry_events; /* what that count began at, or 0 */
	/* A child of clone() may be running with this thread's variables, and must not record. */
	volatile bool is_shared;
	/* Unless this is luge_detach_count, the rest is left over from an earlier recording. */
	uint16_t detach_count;
};

enum luge_phase {
	LUGE_PHASE_FORKED,  /* all other state is still the parent's */
	LUGE_PHASE_NO_FILE, /* the first event creates the trace */
	LUGE_PHASE_OPEN,
	LUGE_PHASE_STOPPED,
};

/* The kernel zeroes this in a child, even one that runs no atfork handler. */
struct luge_hot_state {
	_Alignas(LUGE_HOT_STATE_BYTES) _Atomic uint64_t ring_mask;
	_Atomic uint64_t count_key;
	_Atomic uint64_t sample; /* see sample.h */
	_Atomic unsigned phase;  /* enum luge_phase */
	struct luge_lock lock;   /* taken to leave LUGE_PHASE_FORKED and NO_FILE */
};

extern LUGE_HIDDEN LUGE_THREAD_LOCAL struct luge_cursor luge_cursor;
extern LUGE_HIDDEN struct luge_hot_state luge_hot_state;
/* How often luge has attached to the process and left it again. */
extern LUGE_HIDDEN _Atomic uint32_t luge_detach_count;
/*
 * A fast trampoline leaves an event to a general one if its slot's value exceeds the previous
 * slot's by more than this, modulo 2^64. See record/gaps.h. It is constant once threads record.
 */
extern LUGE_HIDDEN uint64_t luge_longest_plain_step;

_Static_assert(offsetof(struct luge_cursor, position) == LUGE_CURSOR_POSITION, "for assembly");
_Static_assert(offsetof(struct luge_cursor, slots) == LUGE_CURSOR_SLOTS, "for assembly");
_Static_assert(offsetof(struct luge_cursor, ring_mask) == LUGE_CURSOR_RING_MASK, "for assembly");
_Static_assert(offsetof(struct luge_cursor, sampled_low) == LUGE_CURSOR_SAMPLED_LOW,
	       "for assembly");
_Static_assert(offsetof(struct luge_cursor, sampled_bytes) == LUGE_CURSOR_SAMPLED_BYTES,
	       "for assembly");
_Static_assert(offsetof(struct luge_cursor, watched_sp) == LUGE_CURSOR_WATCHED_SP, "for assembly");
_Static_assert(offsetof(struct luge_cursor, jump_sp) == LUGE_CURSOR_JUMP_SP, "for assembly");
_Static_assert(offsetof(struct luge_hot_state, sample) == LUGE_HOT_STATE_SAMPLE, "for assembly");
_Static_assert(offsetof(struct luge_hot_state, ring_mask) == LUGE_HOT_STATE_RING_MASK,
	       "for assembly");
_Static_assert(offsetof(struct luge_hot_state, count_key) == LUGE_HOT_STATE_COUNT_KEY,
	       "for assembly");

/* A fast trampoline may have noted the same jump already. */
static inline void luge_cursor_note_jump(uintptr_t sp)
{
	if (luge_cursor.jump_sp == sp)
		return;
	luge_cursor.interrupted_jump_sp = luge_cursor.jump_sp;
	luge_cursor.jump_sp = sp;
}

/* Whether a tail sled has led here. If so, the wrapper must record the end of that sled's call. */
static inline bool luge_cursor_take_jump(uintptr_t sp)
{
	if (luge_cursor.jump_sp != sp)
		return false;
	luge_cursor.jump_sp = luge_cursor.interrupted_jump_sp;
	luge_cursor.interrupted_jump_sp = 0;
	return true;
}

static inline enum luge_phase luge_current_phase(void)
{
	/* Pairs with the stores below: a thread that sees a phase sees the set-up before it. */
	return atomic_load_explicit(&luge_hot_state.phase, memory_order_acquire);
}

/* Either `ring_mask` or `count_key` is zero, depending on the mode. */
static inline void luge_hot_state_open(uint64_t ring_mask, uint64_t count_key)
{
	atomic_store_explicit(&luge_hot_state.ring_mask, ring_mask, memory_order_relaxed);
	atomic_store_explicit(&luge_hot_state.count_key, count_key, memory_order_relaxed);
	atomic_store_explicit(&luge_hot_state.phase, LUGE_PHASE_OPEN, memory_order_release);
}

static inline void luge_hot_state_close(enum luge_phase state)
{
	atomic_store_explicit(&luge_hot_state.ring_mask, 0, memory_order_relaxed);
	atomic_store_explicit(&luge_hot_state.count_key, 0, memory_order_relaxed);
	atomic_store_explicit(&luge_hot_state.phase, state, memory_order_release);
}

static inline uint64_t luge_hot_state_count_key(uint32_t fork_count)
{
	return UINT64_C(1) << 63 | (uint64_t)fork_count << 32;
}

#endif
