/*
 * The rings, and which thread has each. A ring passes to a new thread only when the kernel says
 * that its owner is gone, because a thread can make traced calls after its last destructor.
 */
#pragma once

#include "writers/stream.h"

struct luge_thread {
	struct luge_thread *next; /* constant; records are never freed */
	_Atomic uint32_t tid;     /* of the owner, or 0 */
	_Atomic uint32_t serial;
	atomic_bool exiting;
	atomic_bool in_trace; /* whether the stream's pages are part of this process's trace */
	struct luge_stream stream;
};

/* The latest record. Following `next` from it is safe at any time. */
struct luge_thread *luge_pool_first(void);

/* Gives the calling thread an empty ring. Returns NULL once the recording has stopped. */
struct luge_thread *luge_pool_acquire(uint32_t pid, struct luge_scratch *scratch);

/* Marks the caller's ring as worth checking when the next thread starts. */
void luge_pool_mark_exiting(struct luge_thread *thread);

/* Drains the rings of threads that are gone, and updates the names of the others. */
void luge_pool_settle(uint32_t pid, struct luge_scratch *scratch);

/* For the helper: drains one full buffer of each ring that it can. Returns whether it did. */
bool luge_pool_drain_round(struct luge_scratch *scratch);

/* In a forked child, cuts every ring off from the parent's trace and frees it. */
void luge_pool_disown(void);
