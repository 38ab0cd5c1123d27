#include "patch/bindings.h"

#include <stdatomic.h>

#include "base/macros.h"

enum {
	PLACE_BITS = 14,
	/* A slot's bindings are among this many from its hash on, so removal leaves no marks. */
	WINDOW = 16,
};

/*
 * A reader looks only at its own slots' bindings. While its object can run only `is_traced`
 * changes, and that during a patch change, when either value will do.
 */
struct binding {
	_Atomic(luge_plt_slot) slot; /* NULL if it is free */
	const uint8_t *unbound;
	const uint8_t *function;
	uintptr_t owner;
	struct binding *next; /* of those in use */
	atomic_bool is_traced;
};

static struct binding bindings[(1 << PLACE_BITS) + WINDOW];
static struct binding *in_use;

static struct binding *window_of(luge_plt_slot slot)
{
	return &bindings[luge_hash((uintptr_t)slot, PLACE_BITS)];
}

static luge_plt_slot slot_of(const struct binding *binding)
{
	return atomic_load_explicit(&binding->slot, memory_order_relaxed);
}

static void set_traced(struct binding *binding, bool is_traced)
{
	atomic_store_explicit(&binding->is_traced, is_traced, memory_order_relaxed);
}

/* Nothing is freed between a slot's additions, so a window that is full stays so for the rest. */
void luge_bindings_add(uintptr_t owner, luge_plt_slot slot, const uint8_t *unbound,
		       const uint8_t *function, bool is_traced)
{
	struct binding *window = window_of(slot);

	for (struct binding *binding = window; binding < window + WINDOW; binding++) {
		if (!slot_of(binding)) {
			binding->unbound = unbound;
			binding->function = function;
			binding->owner = owner;
			set_traced(binding, is_traced);
			atomic_store_explicit(&binding->slot, slot, memory_order_relaxed);
			binding->next = in_use;
			in_use = binding;
			return;
		}
	}
	/* With one missing, the others prove nothing. */
	for (struct binding *binding = window; binding < window + WINDOW; binding++) {
		if (slot_of(binding) == slot) {
			binding->function = NULL;
			set_traced(binding, false);
		}
	}
}

void luge_bindings_remove(uintptr_t owner)
{
	for (struct binding **link = &in_use; *link;) {
		struct binding *binding = *link;

		if (binding->owner == owner) {
			atomic_store_explicit(&binding->slot, NULL, memory_order_relaxed);
			*link = binding->next;
		} else {
			link = &binding->next;
		}
	}
}

void luge_bindings_update(const uint8_t *code, size_t bytes,
			  bool (*is_traced)(const uint8_t *function))
{
	for (struct binding *binding = in_use; binding; binding = binding->next) {
		if ((uintptr_t)binding->function - (uintptr_t)code < bytes)
			set_traced(binding, is_traced(binding->function));
	}
}

bool luge_bindings_are_traced(luge_plt_slot slot, const uint8_t *value)
{
	const struct binding *window = window_of(slot);
	bool has_any = false;

	for (const struct binding *binding = window; binding < window + WINDOW; binding++) {
		if (slot_of(binding) != slot)
			continue;
		if (binding->unbound != value ||
		    !atomic_load_explicit(&binding->is_traced, memory_order_relaxed))
			return false;
		has_any = true;
	}
	return has_any;
}
