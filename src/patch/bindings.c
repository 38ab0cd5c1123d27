#include "patch/bindings.h"

#include <stdatomic.h>

#include "base/macros.h"

enum {
	PLACE_BITS = 14,
	/* A slot's bindings are among this many from its hash on, so removal leaves no marks. */
	WINDOW = 16,
};

/* A reader looks only at its own slots' bindings, which are constant while its object can run. */
struct binding {
	_Atomic(luge_plt_slot) slot; /* NULL if it is free */
	const uint8_t *unbound;
	const uint8_t *function;
	uintptr_t owner;
};

static struct binding bindings[(1 << PLACE_BITS) + WINDOW];
static size_t binding_count;

static struct binding *window_of(luge_plt_slot slot)
{
	return &bindings[luge_hash((uintptr_t)slot, PLACE_BITS)];
}

static luge_plt_slot slot_of(const struct binding *binding)
{
	return atomic_load_explicit(&binding->slot, memory_order_relaxed);
}

/* Nothing is freed between a slot's additions, so a window that is full stays so for the rest. */
void luge_bindings_add(uintptr_t owner, luge_plt_slot slot, const uint8_t *unbound,
		       const uint8_t *function)
{
	struct binding *window = window_of(slot);

	for (struct binding *binding = window; binding < window + WINDOW; binding++) {
		if (!slot_of(binding)) {
			binding->unbound = unbound;
			binding->function = function;
			binding->owner = owner;
			atomic_store_explicit(&binding->slot, slot, memory_order_relaxed);
			binding_count++;
			return;
		}
	}
	/* With one missing, the others prove nothing. */
	for (struct binding *binding = window; binding < window + WINDOW; binding++) {
		if (slot_of(binding) == slot)
			binding->function = NULL;
	}
}

void luge_bindings_remove(uintptr_t owner)
{
	for (size_t i = 0; i < LUGE_COUNT_OF(bindings) && binding_count; i++) {
		if (slot_of(&bindings[i]) && bindings[i].owner == owner) {
			atomic_store_explicit(&bindings[i].slot, NULL, memory_order_relaxed);
			binding_count--;
		}
	}
}

bool luge_bindings_all_pass(luge_plt_slot slot, const uint8_t *value,
			    bool (*test)(const uint8_t *function))
{
	const struct binding *window = window_of(slot);
	bool has_any = false;

	for (const struct binding *binding = window; binding < window + WINDOW; binding++) {
		if (slot_of(binding) != slot)
			continue;
		if (binding->unbound != value || !test(binding->function))
			return false;
		has_any = true;
	}
	return has_any;
}
