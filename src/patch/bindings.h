/*
 * What the loader may bind to a PLT slot that it has not bound yet. A tail call through such a slot
 * reaches its target only after the sled has had to say whether that is traced. All is scalar code.
 *
 * A definition that the loader will not choose can be unloaded at any moment, and the agent learns
 * of that only later. So a sled never reads one. It reads what was noted when that was patched.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef const uint8_t *const *luge_plt_slot;

/* These three need the registry's lock. `owner` stands for the slot's object. */

/*
 * Adds one of the functions that the slot may get, or NULL for a definition of another kind.
 * `unbound` is what the slot has until then. Add them all before a sled can ask.
 */
void luge_bindings_add(uintptr_t owner, luge_plt_slot slot, const uint8_t *unbound,
		       const uint8_t *function, bool is_traced);
void luge_bindings_remove(uintptr_t owner);
/* Tests again the functions that are in this code, which is loaded. */
void luge_bindings_update(const uint8_t *code, size_t bytes,
			  bool (*is_traced)(const uint8_t *function));

/* Whether the slot's value is its unbound one, and all that it may get, one at least, is traced. */
bool luge_bindings_are_traced(luge_plt_slot slot, const uint8_t *value);
