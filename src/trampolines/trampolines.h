/* What each architecture's assembly file provides, and what it calls. */
#pragma once

#include <stdint.h>

#include "os/machine.h"

/*
 * Targets for sleds; not callable from C. All keep every register, and errno. The general ones keep
 * the arithmetic flags too, which are live at event sleds and before a conditional jump.
 *
 * The fast ones record in assembly, and need the cycle counter and luge_has_fast_trampolines().
 * They pass the event to a general one when they cannot. The general ones record through C, and
 * need neither.
 */
void luge_trampoline_call(void);  /* an entry or an exit */
void luge_trampoline_entry(void); /* may be quicker, and is only for an entry */
void luge_trampoline_tail_out(void);
void luge_trampoline_tail_into(void);
void luge_trampoline_tail_varies(void); /* finds out which of those two it is */
/* Fast ones that take the time of the latest sample, and so need no cycle counter. */
void luge_trampoline_sampled_call(void);
void luge_trampoline_sampled_entry(void);
void luge_trampoline_sampled_tail_out(void);
void luge_trampoline_sampled_tail_into(void);
void luge_trampoline_sampled_tail_varies(void);
void luge_trampoline_general_call(void);
void luge_trampoline_general_tail(void);
/* For count mode. They need no cycle counter, and go through C if the thread has no counters. */
void luge_trampoline_count(void);
void luge_trampoline_shared_count(void); /* atomic, for a file that processes share */
void luge_trampoline_general_count(void);
void luge_trampoline_event(void);
/* General ones that also call the features' before_event and after_event. */
void luge_trampoline_hooked_call(void);
void luge_trampoline_hooked_tail(void);

/* Called by the general trampolines, which have saved the general registers and no others. */
void luge_on_call(const struct luge_registers *registers);
void luge_on_tail(const struct luge_registers *registers);
void luge_on_count(const struct luge_registers *registers);
void luge_on_user_event(const struct luge_registers *registers);
void luge_on_hooked_call(const struct luge_registers *registers);
void luge_on_hooked_tail(const struct luge_registers *registers);

/* Calls a trampoline twice, each time as an entry sled would. */
void luge_trampoline_rehearse(void (*trampoline)(void));

/* Call once, before any trampoline runs. */
void luge_trampolines_init(void);
