/*
 * The records of starts, stops and muting. Memory keeps the latest, for the streams that have yet
 * to pass them, and a summary of the rest. So does a file that must not grow.
 *
 * Callers are inside a job. Those that change the records hold the registry's lock.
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
 * For each process, before its first event, even if it gets no trace. A forked child begins with
 * the functions that are unpatched, and none of the history. With `is_bounded`, the file forgets
 * what memory does.
 */
void luge_changes_begin(uint64_t start_ticks, bool is_off, bool is_bounded);

/* Notes that it happens now. Only the reasons that unpatch or patch single functions have a range.
 */
void luge_changes_add(enum luge_change_reason reason, uint32_t first_function,
		      uint32_t function_count);

/* Calls the function with a chunk that has all that memory does. Returns 0 or -ENOMEM. */
int luge_changes_copy(void (*take)(const struct luge_chunk *chunk, void *context), void *context);

/* A place a little before the latest record. `is_off` gets the state of recording there. */
struct luge_change_cursor luge_changes_recent(bool *is_off);
/* The record at the cursor, or NULL if there is none yet. Add 1 to `number` to pass it. No lock. */
const struct luge_patch_change *luge_changes_at(struct luge_change_cursor *cursor);

/* How many records should be in the summary by now; 0 if there is no need to forget any. No lock.
 */
uint64_t luge_changes_outdated(void);
/* Moves those into the summary. luge_changes_at() has given every cursor a later record. */
void luge_changes_forget(uint64_t count);
