/*
 * A feature that wants sleds for itself, whether or not they are recorded. It *holds* them (see
 * luge_module_hold()), and meanwhile sends all sleds to the general trampolines, which call it.
 */
#pragma once

#include <stdatomic.h>

#include "base/macros.h"
#include "os/machine.h"

typedef void luge_sled_action(const struct luge_registers *registers);

/* Both members are scalar code, and may run inside the agent. */
struct luge_observer {
	/* Runs in place of `record`, and calls that unless the sled is on only because it is held.
	 */
	void (*observe)(const uint8_t *sled, const struct luge_registers *registers,
			luge_sled_action *record);
	/* Whether the entry of the function at this address is on only because it is held. */
	bool (*is_only_held)(const uint8_t *function);
};

/* NULL at first. It is never unset, since a thread can be on its way from a sled that was held. */
extern LUGE_HIDDEN const struct luge_observer *_Atomic luge_observer;

static inline const struct luge_observer *luge_observer_get(void)
{
	/* What it points to is constant. */
	return atomic_load_explicit(&luge_observer, memory_order_relaxed);
}
