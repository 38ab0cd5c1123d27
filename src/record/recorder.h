/*
 * The calling thread's end of its stream. Callers are on the agent stack, except those of the first
 * four functions and of luge_recorder_mark_flushed().
 */
#pragma once

#include "format/slot.h"

/* Call once. `pid` is this process. */
void luge_recorder_init(uint32_t pid, void (*at_thread_exit)(void *));

/* Has the callback run when the calling thread ends, even if it never records. */
void luge_recorder_watch_exit(void);
/* From now on it runs for no thread. */
void luge_recorder_withdraw(void);

bool luge_recorder_is_attached(void);

/* Gives the thread a ring if it has none, the phase is OPEN, and the limits allow. */
void luge_recorder_attach(void);

/* The same for a mode that has no rings, where it gets a place for this function. */
void luge_recorder_make_room_for(uint32_t function);

/* Those that record a slot do nothing for a thread with no ring, or once recording has stopped. */

/* Records as a pause its processor time inside the agent so far, and leaves room for an event. */
void luge_recorder_end_pause(void);

/* The thread's number in the trace, or 0. */
uint32_t luge_recorder_serial(void);

/* Within a pause: records a slot that has no time. */
void luge_recorder_put(struct luge_slot slot);

/* Within a pause: records a program's event, as of the start of that pause. */
void luge_recorder_annotate(struct luge_slot head, const void *text);

void luge_recorder_end_thread(void);

/* Has the mode deal with all that the thread has recorded. */
void luge_recorder_flush(void);

/* At the exit of the process, with or without a ring: makes what it has recorded final. */
void luge_recorder_finish(void);

/* After a flush and its pause: spares a forked child from reading the pause in the shared ring. */
void luge_recorder_mark_flushed(void);

/*
 * In a forked child, gives up all rings. With `keep_frames`, the caller's open frames are set
 * aside, and become the first slots of its next ring.
 */
void luge_recorder_after_fork_child(uint32_t pid, bool keep_frames);
