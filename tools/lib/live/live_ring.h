/* A consistent copy of a ring whose thread goes on writing. The ring is only ever read. */
#pragma once

#include "format/layout.h"

/*
 * Copies the slots that the ring's owner has filled, and the state that describes just those: they
 * run from its head to its limit. Returns 0 with slots to free, -ENOENT if the ring has no owner,
 * -EAGAIN if its thread always overtook the copy, or another negative errno value. In the last two
 * cases the state still names the thread, if that is known.
 */
int luge_live_ring_copy(int fd, const struct luge_mapped_record *ring,
			struct luge_ring_state *state, struct luge_slot **slots);
