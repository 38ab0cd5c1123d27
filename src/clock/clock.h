/* The trace's clock, and the anchors that let a reader turn its ticks into time. */
#pragma once

#include "format/layout.h"
#include "options/settings.h"

/* Call once, before the rest. */
void luge_clock_init(enum luge_clock_choice choice);

enum luge_clock_source luge_clock_source(void);

/* These touch no vector register, and bypass a program's own clock_gettime(). */
uint64_t luge_clock_ticks(void);
uint64_t luge_clock_monotonic_ns(void);
struct luge_anchor luge_clock_anchor(void);
/* The time for which all threads of the process have run, and that of the caller alone. */
uint64_t luge_clock_processor_ns(void);
uint64_t luge_clock_thread_ns(void);

/* By the rate since luge_clock_init(), which is good once a process has been described. */
uint64_t luge_clock_ticks_in(uint64_t ns);

/*
 * Fills in the clock's part of a process record. The two anchors are far enough apart to give a
 * good rate even if the process is killed before it stores another; this may wait for that.
 */
void luge_clock_describe(struct luge_process_record *process);
