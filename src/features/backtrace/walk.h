/*
 * Walks the calling thread's stack with libunwind's remote interface, as if it were another
 * process's. The local one takes the loader's lock, allocates, and trusts the stack.
 */
#pragma once

#include "base/text.h"
#include "format/slot.h"
#include "os/machine.h"

/* Call inside the agent, with no lock held. Returns 0, or -EINVAL with a problem. */
int luge_walk_init(struct luge_problem *problem);

/*
 * Call on the agent stack. Gives the return addresses above an entry sled, innermost first, and
 * their count. A frame that a signal interrupted gives one more than its instruction's address, so
 * that the byte before is always the frame's own. The walk ends at code that has no unwind table.
 */
size_t luge_walk_stack(const struct luge_registers *registers, uintptr_t callers[LUGE_CALLERS_MAX]);

/* Call when an object has been loaded, perhaps where another one was. */
void luge_walk_forget_rules(void);
