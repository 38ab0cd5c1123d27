/*
 * How long the calling thread has waited for a processor, which only /proc can tell.
 *
 * Opening the file for each reading would take the lowest free descriptor for a moment, while other
 * threads may count on it. So a thread that needs the file keeps it, at a high number.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "os/system.h"
#include "record/thread_state.h"

enum {
	/* Of `luge_run_queue_file`. Any positive value is a descriptor. */
	LUGE_RUN_QUEUE_UNOPENED = 0,
	LUGE_RUN_QUEUE_REFUSED = -1,
};

extern LUGE_HIDDEN LUGE_PER_THREAD int luge_run_queue_file;
extern LUGE_HIDDEN LUGE_PER_THREAD struct luge_file_identity luge_run_queue_identity;

/* Scalar code. Returns false if the thread has no such file. */
bool luge_run_queue_read(uint64_t *queued_ns);

/* These run on the agent stack. */

void luge_run_queue_open_callback(void *unused);
/* Closes the thread's file, and lets it open another. */
void luge_run_queue_close(void);
/* Before a trace's first event. A forked child closes the files of its parent's threads. */
void luge_run_queues_reset(void);
