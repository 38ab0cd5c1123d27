/* The calling thread's end of its ring, on the slow path. The caller is a guest, inside a job. */
#pragma once

#include "record/scratch.h"

/* Call once. `pid` is this process. */
void luge_recorder_init(uint32_t pid, void (*at_thread_exit)(void *));

/* Has the callback run when the calling thread ends, even if it never records. */
void luge_recorder_watch_exit(void);

bool luge_recorder_is_attached(void);

/* Gives the thread a ring if it has none, and a limit allows. The gate is open. */
void luge_recorder_attach(struct luge_scratch *scratch);

/* The same for count mode, where it gets a counter for this function. */
void luge_recorder_add_counter(struct luge_scratch *scratch, uint32_t function);

/* The rest do nothing for a thread that has no ring, or once the recording has stopped. */

/* Records as a pause the time for which it has been a guest, and leaves room for an event. */
void luge_recorder_end_pause(struct luge_scratch *scratch);

/* The thread's number in the trace, or 0. */
uint32_t luge_recorder_serial(void);

/* Within a pause: records a slot that has no time. */
void luge_recorder_put(struct luge_scratch *scratch, struct luge_slot slot);

/* Within a pause: records a mark or a program's event, as of the start of that pause. */
void luge_recorder_annotate(struct luge_scratch *scratch, struct luge_slot head, const void *text);

void luge_recorder_end_thread(struct luge_scratch *scratch);

/* Has the writer deal with all that the thread has recorded. */
void luge_recorder_flush(struct luge_scratch *scratch);

/* In count mode, at the exit: gives the thread's counts their checksum. */
void luge_recorder_seal_counters(struct luge_scratch *scratch);

/* After a flush and its pause: spares a forked child from reading the pause in the shared ring. */
void luge_recorder_mark_flushed(void);

/*
 * In a forked child, gives up all rings. With `keep_frames`, the caller's open frames are set
 * aside, and become the first slots of its next ring.
 */
void luge_recorder_after_fork_child(struct luge_scratch *scratch, uint32_t pid, bool keep_frames);
