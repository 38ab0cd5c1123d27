#include "lib/analysis/flat_profile.h"

#include <stdlib.h>

static inline void add(struct luge_figures *figures, const struct luge_call *call)
{
	figures->seen = true;
	figures->calls += call->entered;
	figures->self_ns += call->self_ns;
	if (LUGE_LIKELY(call->outermost)) {
		figures->total_ns += call->duration_ns;
		figures->tracer_ps += call->tracer_ps;
	}
	if (LUGE_LIKELY(luge_call_is_whole(call)))
		luge_histogram_add(&figures->durations, call->duration_ns);
}

static struct luge_figures *figures_at(struct luge_flat_profile *profile, size_t index)
{
	profile->functions.count = LUGE_MAX(profile->functions.count, index + 1);
	LUGE_RESERVE(&profile->functions, profile->functions.count);
	return &profile->functions.items[index];
}

static struct luge_flat_profile *profile_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct luge_flat_profile, visitor);
}

/* Not inlined, so that leave() needs to save no registers. */
__attribute__((noinline)) void luge_flat_profile_add(struct luge_flat_profile *profile,
						     size_t index, const struct luge_call *call)
{
	add(figures_at(profile, index), call);
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct luge_flat_profile *profile = profile_of(visitor);

	(void)parent;
	if (LUGE_LIKELY(call->function < profile->functions.count))
		add(&profile->functions.items[call->function], call);
	else
		luge_flat_profile_add(profile, call->function, call);
}

void luge_flat_profile_add_sum(struct luge_flat_profile *profile, size_t index,
			       const struct luge_call_sum *sum, bool has_durations)
{
	struct luge_figures *figures = figures_at(profile, index);

	figures->seen = true;
	figures->calls += sum->calls;
	figures->self_ns += sum->self_ns;
	if (sum->outermost) {
		figures->total_ns += sum->total_ns;
		figures->tracer_ps += sum->tracer_ps;
	}
	if (sum->has_extremes) {
		luge_histogram_widen(&figures->durations, sum->min_ns, sum->max_ns);
		figures->lacks_durations |= !has_durations;
	}
}

static void add_sum(struct luge_visitor *visitor, struct luge_call_sum *sum,
		    const struct luge_call_sum *parent)
{
	(void)parent;
	luge_flat_profile_add_sum(profile_of(visitor), sum->function, sum, sum->has_durations);
}

static void add_durations(struct luge_visitor *visitor, uint32_t function, uint64_t ns,
			  uint64_t count)
{
	luge_histogram_add_estimates(&figures_at(profile_of(visitor), function)->durations, ns,
				     count);
}

void luge_flat_profile_init(struct luge_flat_profile *profile)
{
	*profile = (struct luge_flat_profile){
		.visitor = {.leave = leave, .sum = add_sum, .durations = add_durations}};
}

void luge_flat_profile_release(struct luge_flat_profile *profile)
{
	for (size_t i = 0; i < profile->functions.count; i++)
		luge_histogram_release(&profile->functions.items[i].durations);
	free(profile->functions.items);
	*profile = (struct luge_flat_profile){.visitor = profile->visitor};
}
