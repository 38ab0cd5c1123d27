/* LUGE_BACKTRACE: the native stack at the entry of chosen functions. */
#pragma once

#include "modules/id_table.h"
#include "os/machine.h"

/* Not 0 for the chosen functions. */
extern LUGE_HIDDEN struct luge_id_table luge_backtrace_ids;

/* The feature's before_event. */
void luge_backtrace_record(const struct luge_registers *registers, unsigned kind);
/* Its slow path: records the callers of the function whose entry sled saved these registers. */
void luge_backtrace_callback(void *registers);
