/*
 * Rates from a profile or from counts, which have only totals: their growth since the previous
 * load.
 */
#pragma once

#include "command/top/rates.h"

/*
 * For luge_rates_measure(). The session has just been loaded, at this CLOCK_MONOTONIC time.
 * `earlier` is its previous recording. Returns false if this is the first.
 */
bool luge_rates_of_growth(struct luge_rates *rates, struct luge_session *session,
			  const struct luge_recording *earlier, uint64_t now_ns);
