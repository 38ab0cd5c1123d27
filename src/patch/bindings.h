/*
 * What the loader may bind to a PLT slot that it has not bound yet. A tail call through such a slot
 * reaches its target only after the sled has had to say whether that is traced. All is scalar code.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef const uint8_t *const *luge_plt_slot;

/* These two need the registry's lock. `owner` stands for the slot's object. */

/*
 * Adds one of the functions that the slot may get, or NULL for a definition of another kind.
 * `unbound` is what the slot has until then. Add them all before a sled can ask.
 */
void luge_bindings_add(uintptr_t owner, luge_plt_slot slot, const uint8_t *unbound,
		       const uint8_t *function);
void luge_bindings_remove(uintptr_t owner);

/* Whether the slot's value is its unbound one, and all that it may get, one at least, passes. */
bool luge_bindings_all_pass(luge_plt_slot slot, const uint8_t *value,
			    bool (*test)(const uint8_t *function));
