/* What waits.c sets up for waits_scalar.c. */
#pragma once

#include "format/wait.h"
#include "os/switches.h"
#include "queue/cursor.h"

enum {
	LUGE_TICK_FRACTION_BITS = 16,
};

/* Constant once threads record. */
struct luge_wait_limits {
	uint64_t tick_ns; /* in fixed point, with LUGE_TICK_FRACTION_BITS */
	/* A shorter gap can be the time between two samples, in which the thread was elsewhere. */
	uint64_t surely_still_ns;
	/* A gap this long is always read. So is one after this much time in gaps that were not. */
	uint64_t always_read_ns;
	uint32_t most_unread_ns;
	uint32_t process_id;
};

extern LUGE_HIDDEN struct luge_wait_limits luge_wait_limits;

/* Takes the calling thread's first readings. */
void luge_waits_begin_thread(bool reads_run_queue);
/* Passes on what the calling thread has learnt of where the program waits. */
void luge_waits_end_thread(void);

/* The feature's on_pause, on_blocked_pause and explain_gap. */
void luge_waits_end_pause(uint64_t begin_ticks);
void luge_waits_discount(uint64_t off_ns, struct luge_switches switches);
void luge_waits_explain_gap(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait);
