/*
 * Lets a second walker read the middle of a thread before the first has got there. It starts from
 * an earlier checkpoint, and so guesses the state at its first slot. If the first walker arrives
 * there in the same state, it takes over what the second found, and the calls are the same as if it
 * had read on itself.
 */
#pragma once

#include "lib/reader/walker.h"

/* The second walker's state at its first slot. */
struct luge_splice {
	uint64_t fingerprint;
	struct luge_running_totals totals;
};

/* Whether all its open calls are on its own stack, and nothing waits for a later slot. */
bool luge_walker_is_settled(const struct walker *walker);

/* A hash of all that decides what a settled walker does with the slots from `sequence` on. */
uint64_t luge_walker_fingerprint(const struct walker *walker, uint64_t sequence);

/*
 * Makes a settled walker forget what it has found, and enter its open calls again as inherited
 * ones. It will not leave those, but note how they end.
 */
struct luge_splice luge_walker_inherit(struct walker *part, uint64_t sequence);

/*
 * Leaves the calls that ended in the part, enters those that the part left open, and goes on from
 * its end. The fingerprints must match, and the part must be settled. It can then only be released.
 */
void luge_walker_take_over(struct walker *walker, struct walker *part,
			   const struct luge_splice *splice);
