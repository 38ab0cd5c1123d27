/* Recording from C, outside the agent: for the general trampolines, and for features. */
#pragma once

#include <stddef.h>

#include "format/slot.h"
#include "record/workspace.h"

/* Tells the reader of a stack that the calling thread may come to run on. */
void luge_events_declare_stack(enum luge_stack_kind kind, const void *low, size_t bytes);

/* These four are scalar code. */

/* Records an entry, an exit or a tail call, as a sled at this stack pointer would. */
void luge_events_record_call(uint32_t word, uint64_t sp);
/* Adds a slot to the thread's ring, with the present time if its kind has one. */
void luge_events_record(struct luge_slot slot);
/* Records a mark of at most LUGE_MARK_MAX_BYTES, with the time that an event would get. */
void luge_events_record_mark(const char *text, size_t bytes);
/*
 * Runs the callback in the slow path, on behalf of a slot of this kind. Returns false if it cannot,
 * and then an entry or an exit has been counted as lost, unless it is the agent's own.
 */
bool luge_events_take_slow_path(unsigned kind, luge_callback *callback, void *context);

/* The general trampolines' slow paths. */
void luge_events_attach_callback(void *context);
void luge_events_wake_callback(void *context);
void luge_events_count_callback(void *function);
void luge_events_user_event_callback(void *context);
