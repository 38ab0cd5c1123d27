/*
 * The rings, and which thread has each. A ring passes to a new thread only when the kernel says
 * that its owner is gone, because a thread can make traced calls after its last destructor.
 */
#pragma once

#include "record/stream.h"

struct luge_thread {
	struct luge_thread *next; /* constant; records are never freed */
	_Atomic uint32_t tid;     /* of the owner, or 0 */
	_Atomic uint32_t serial;
	/* 0 until the owner begins to exit, and then its place in the order of exits. */
	_Atomic uint64_t exit_number;
	atomic_size_t idle_bytes; /* its extent, as counted among those of exiting threads */
	atomic_bool in_trace;     /* whether the stream's pages are part of this process's trace */
	struct luge_stream stream;
};

/* The latest record. Following `next` from it is safe at any time. */
struct luge_thread *luge_pool_first(void);

/*
 * Gives the calling thread an empty ring, and variables of its own. Returns NULL, with the reason,
 * if it cannot. `kept` is the record that it had before a fork, or NULL.
 */
struct luge_thread *luge_pool_acquire(uint32_t pid, struct luge_thread *kept,
				      struct luge_failure *refusal);

/* Marks the caller's ring as worth checking when the next thread starts. */
void luge_pool_mark_exiting(struct luge_thread *thread);

/* Takes the extents from the threads that ended first, once those of all are too many. */
void luge_pool_trim(uint32_t pid);
/* At a limit: takes the extent from one thread that has ended. Returns false if none has one. */
bool luge_pool_reclaim(uint32_t pid);

/* Drains the rings of threads that are gone, and updates the names of the others. */
void luge_pool_finish(uint32_t pid);

/* Once there are too many patch changes, brings every ring past the old ones, and drops those. */
void luge_pool_forget_old_changes(void);

/* Brings every stream, and the features, up to date with what its thread has recorded so far. */
void luge_pool_catch_up(void);

/* For the helper: drains one full buffer, of each ring in turn. Returns false if none has one. */
bool luge_pool_drain_next(void);

/*
 * In a forked child, cuts every ring off from the parent's trace. It frees all records but the
 * caller's, if that is not NULL, which has its variables. If another thread has forked, any record
 * may have that one's, and none is freed.
 */
void luge_pool_after_fork_child(uint32_t pid, struct luge_thread *kept);
