/*
 * The fast way through plain calls, which are nearly all of a real trace: those that return or
 * tail-call on one stack, in the window. It gives the same items as the general way, to which it
 * leaves every other slot.
 */
#pragma once

#include "lib/reader/walker.h"

/* Returns NULL when out of memory. The result goes to free(). */
struct luge_plain *luge_plain_create(void);

/* Call it before each array of slots. It does nothing during a pause. */
void luge_plain_forget_slots(struct luge_plain *plain);

/*
 * The trace has no call filter. Consumes the slots that it can,
 * which may be none, and moves `*slot` past them. If it `may_pause`, it returns true once the
 * output has a batch. Then nothing may use the walker until this is called again, for the rest.
 */
bool luge_walker_feed_plain(struct walker *walker, const struct luge_slot **slot,
			    const struct luge_slot *end, bool may_pause);
