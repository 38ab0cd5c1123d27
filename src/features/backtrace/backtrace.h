/* LUGE_BACKTRACE: the native stack at the entry of chosen functions. Callers are guests. */
#pragma once

#include "os/machine.h"
#include "record/scratch.h"

bool luge_backtrace_is_wanted(void);

/*
 * Loads libunwind if it is wanted, once, or says why it cannot. It calls dlopen(), so the caller
 * holds no lock of the agent's.
 */
void luge_backtrace_start(void);

/* Within a pause: records the callers of the function whose entry sled saved these registers. */
void luge_backtrace_record(struct luge_scratch *scratch, const struct luge_registers *registers);
