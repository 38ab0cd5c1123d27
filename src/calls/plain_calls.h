/*
 * The profiler's fast path. A plain call begins and ends on one stack, with no slot between but
 * those of other plain calls. Nearly all calls are plain.
 */
#pragma once

#include "calls/profiler_state.h"
#include "calls/tally.h"

/*
 * Takes the slots of plain calls, and returns the first other slot. The calls that end go to the
 * tally. Those that are still open then become frames of the current stack, and of its lane, which
 * must exist.
 */
const struct luge_slot *luge_plain_calls_feed(struct luge_profiler *profiler,
					      struct luge_tally *tally,
					      const struct luge_slot *slot,
					      const struct luge_slot *end);
