/* The figures of each function, summed over a walk. */
#pragma once

#include "lib/analysis/histogram.h"
#include "lib/walk/walk.h"

struct luge_figures {
	bool seen;
	bool lacks_durations; /* for some whole calls, only the extremes are known */
	uint64_t calls;
	uint64_t total_ns; /* a recursive function's time counts once */
	uint64_t self_ns;
	uint64_t tracer_ps;              /* of total_ns */
	struct luge_histogram durations; /* of whole calls */
};

/* Pass `visitor` to a walk. */
struct luge_flat_profile {
	struct luge_visitor visitor;
	LUGE_ARRAY(struct luge_figures) functions; /* by the recording's index */
};

void luge_flat_profile_init(struct luge_flat_profile *profile);

/* For a visitor that groups calls by something other than their function. */
void luge_flat_profile_add(struct luge_flat_profile *profile, size_t index,
			   const struct luge_call *call);

/* The same for a sum, which may or may not be followed by its durations. */
void luge_flat_profile_add_sum(struct luge_flat_profile *profile, size_t index,
			       const struct luge_call_sum *sum, bool has_durations);

static inline bool luge_figures_have_percentiles(const struct luge_figures *figures)
{
	return figures->durations.count && !figures->lacks_durations;
}

/* Empties the profile, which stays usable. */
void luge_flat_profile_release(struct luge_flat_profile *profile);
