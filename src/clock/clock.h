/* The trace's clock, and the anchors that let a reader turn its ticks into time. */
#pragma once

#include "clock/vdso.h"
#include "format/layout.h"
#include "options/settings.h"

/* Call once, before the rest. */
void luge_clock_init(enum luge_clock_choice choice);

/* For luge_clock_init(). With no `vdso`, the clocks are read by a system call. */
void luge_clock_use(enum luge_clock_source chosen, luge_clock_function *vdso);

enum luge_clock_source luge_clock_source(void);

/* These touch no vector register, and bypass a program's own clock_gettime(). */
uint64_t luge_clock_ticks(void);
uint64_t luge_clock_monotonic_ns(void);
/* The processor time of the whole process, and that of the calling thread. */
uint64_t luge_clock_processor_ns(void);
uint64_t luge_clock_thread_ns(void);
/* That of another thread of the process; 0 if it has ended. */
uint64_t luge_clock_task_ns(uint32_t tid);
uint64_t luge_clock_unix_ns(void);

/* Converts nanoseconds to ticks, at the rate from the latest calibration. */
uint64_t luge_clock_ticks_in(uint64_t ns);
void luge_clock_set_rate(struct luge_anchor from, struct luge_anchor to);

/* The anchor that luge_clock_init() took. */
struct luge_anchor luge_clock_first_anchor(void);
/* Reads both clocks now. */
struct luge_anchor luge_clock_anchor(void);
/* Takes an anchor far enough after `from` to give a good rate, and sets the rate. It may wait. */
struct luge_anchor luge_clock_calibrate(struct luge_anchor from);
