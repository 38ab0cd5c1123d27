/* The figures of each function, or of other groups of calls, summed over a read. */
#pragma once

#include "lib/analysis/histogram.h"
#include "lib/reader/read.h"

struct luge_figures {
	uint64_t calls;
	uint64_t total_ns; /* a recursive function's time counts once */
	uint64_t self_ns;  /* wall time, whichever the selection's is */
	struct luge_wait self_wait;
	struct luge_wait total_wait;
	uint64_t tracer_ps; /* of total_ns */
	/* Of self_ns: that of its calls, less that of their callees. It can wrap round below 0. */
	uint64_t self_tracer_ps;
	struct luge_histogram durations; /* of whole calls */
	bool seen;
	bool is_lower_bound;  /* some call jumped to code whose end was not seen */
	bool lacks_durations; /* for some whole calls, only the extremes are known */
};

/* What a call's index in a profile is. */
enum luge_grouping {
	LUGE_GROUP_BY_FUNCTION,
	LUGE_GROUP_BY_CALLER, /* its function plus one, and 0 for no caller */
	LUGE_GROUP_TOGETHER,  /* 0. Only the durations mean anything. */
};

/* Zero it to begin, or set the grouping. The functions return 0 or -ENOMEM. */
struct luge_flat_profile {
	enum luge_grouping grouping;
	bool splits_tracer_time; /* a read by function then gives self_tracer_ps */
	LUGE_ARRAY(struct luge_figures) groups;
	bool has_calls; /* even if they are in no group, as when their caller is not known */
};

/* Adds the selected calls of the wanted functions; or of all, if `wanted` is NULL. */
int luge_flat_profile_read(struct luge_flat_profile *profile, struct luge_reading *reading,
			   struct luge_name_filter *wanted);

/* Takes any items, and adds those that leave calls, their waits, the sums and their durations. */
int luge_flat_profile_add(struct luge_flat_profile *profile, struct luge_batch batch);
/* Adds a call that is left, or its waits, to a group of the caller's choosing. */
int luge_flat_profile_add_to(struct luge_flat_profile *profile, size_t index,
			     const struct luge_item *item);

/* `functions` turns the other's numbers into the profile's, unless it is NULL. */
int luge_flat_profile_merge(struct luge_flat_profile *profile,
			    const struct luge_flat_profile *other, const uint32_t *functions);

/* Empties the profile, which stays usable. */
void luge_flat_profile_release(struct luge_flat_profile *profile);

static inline bool luge_figures_have_percentiles(const struct luge_figures *figures)
{
	return figures->durations.count && !figures->lacks_durations;
}

/* A group's figures, with its histogram reduced to a few. Those that it lacks are 0. */
struct luge_digest {
	uint32_t index;
	bool has_extremes;
	bool has_percentiles;
	bool is_lower_bound;
	uint64_t calls, total_ns, self_ns, tracer_ps;
	struct luge_wait self_wait;
	uint64_t min_ns, p50_ns, p90_ns, p99_ns, max_ns;
};

typedef LUGE_ARRAY(struct luge_digest) luge_digests;

/* Makes one for each group that has been seen. Free the items. */
int luge_flat_profile_digest(const struct luge_flat_profile *profile, luge_digests *digests);
