/* A table of the trampolines' addresses, near enough to an object for its sleds to call through. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum luge_trampoline_id {
	LUGE_TRAMPOLINE_CALL,
	LUGE_TRAMPOLINE_ENTRY, /* in place of that, at an entry */
	LUGE_TRAMPOLINE_TAIL_OUT,
	LUGE_TRAMPOLINE_TAIL_INTO,
	LUGE_TRAMPOLINE_TAIL_VARIES,      /* the jump's target is known only at run time */
	LUGE_TRAMPOLINE_CONDITIONAL_TAIL, /* the flags are live, and the sled may have no id */
	/* For the sleds that a feature has an interest in: see enum luge_interest. */
	LUGE_TRAMPOLINE_HOOKED_CALL,
	LUGE_TRAMPOLINE_HOOKED_TAIL,
	LUGE_TRAMPOLINE_COUNTED_CALL,
	/*
	 * These ids share one trampoline. A sled with no room for data encodes six bits in its
	 * choice.
	 */
	LUGE_TRAMPOLINE_EVENT,
};

enum {
	LUGE_TRAMPOLINE_LIMIT = LUGE_TRAMPOLINE_EVENT + 64,
};

struct luge_island {
	void (*trampolines[LUGE_TRAMPOLINE_LIMIT])(void);
	struct luge_island *next;
};

/* Call once, before the rest. Every island gets the trampolines of `model`. */
void luge_islands_init(const struct luge_island *model);

/* The island inside the agent. */
const struct luge_island *luge_island_home(void);

/*
 * Finds or maps an island within reach of all of a range of code. Islands last for ever. Returns
 * NULL if there is no room. The caller holds the registry's lock.
 */
const struct luge_island *luge_island_near(uintptr_t low, uintptr_t high);

/*
 * Gives every island other trampolines, under the registry's lock. Returns 0, or a negative errno
 * value, and then some islands have the old ones. A sled that has its trampoline's address in
 * itself is not affected.
 */
int luge_islands_replace(const struct luge_island *model);

/*
 * Makes every tail sled check at run time whether its target is traced. Call it, under the
 * registry's lock, before single functions are patched or unpatched. Returns 0 or a negative errno
 * value. After a failure some tail sleds still have fixed trampolines, and it may be called again.
 */
int luge_islands_vary_tails(void);
bool luge_islands_tails_vary(void);
