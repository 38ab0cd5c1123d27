/*
 * The process's patch changes: starts, stops, and functions disabled or patched again. Memory keeps
 * the latest, for the streams that have yet to pass them, and a summary of the rest. A bounded file
 * keeps the same.
 *
 * Callers run on the agent stack. Those that change the records hold the registry's lock.
 */
#pragma once

#include "base/bytes.h"
#include "format/layout.h"

/* A stream's place among the records. */
struct luge_change_cursor {
	const struct luge_change_page *page;
	uint64_t number; /* how many records come before it */
};

/*
 * Call in each process before its first event, even if it gets no trace. A forked child inherits
 * which functions are disabled, but no history. With `is_bounded`, the file drops old records when
 * memory does.
 */
void luge_changes_begin(uint64_t start_ticks, bool is_off, bool is_bounded);

/*
 * Records a change at the current time. LUGE_CHANGE_UNPATCHED, MUTED and PATCHED take a range of
 * functions; OFF, ON and BEGUN take 0 for both. LUGE_CHANGE_LLVM has a range too, but is metadata,
 * and is not added here.
 */
void luge_changes_add(enum luge_change_reason reason, uint32_t first_function,
		      uint32_t function_count);

/* Calls `take` with one chunk that has the summary and the kept records. Returns 0 or -ENOMEM. */
int luge_changes_copy(void (*take)(const struct luge_chunk *chunk, void *context), void *context);

/* A place a little before the latest record. */
struct luge_change_cursor luge_changes_recent(void);
/* Whether recording was off at such a place. The cursor must not have moved since. */
bool luge_changes_were_off(const struct luge_change_cursor *cursor);
/* The record at the cursor, or NULL if there is none yet. Add 1 to `number` to pass it. No lock. */
const struct luge_patch_change *luge_changes_at(struct luge_change_cursor *cursor);

/* How many records are old enough to be summarised; 0 if there is no need yet. No lock. */
uint64_t luge_changes_outdated(void);
/* Summarises the first `count` records. luge_changes_at() must have moved all cursors past them. */
void luge_changes_forget(uint64_t count);
