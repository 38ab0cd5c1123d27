#include "analysis/profile.h"

#include <stdlib.h>

static inline void add(struct luge_figures *figures, const struct luge_call *call)
{
	figures->seen = true;
	figures->calls += call->entered;
	figures->self_ns += call->self_ns;
	if (LUGE_LIKELY(call->outermost))
		figures->total_ns += call->duration_ns;
	if (LUGE_LIKELY(luge_call_is_whole(call)))
		luge_histogram_add(&figures->durations, call->duration_ns);
}

/* Kept out of leave(), which then has no register to save. */
__attribute__((noinline)) void luge_profile_add(struct luge_profile *profile, size_t index,
						const struct luge_call *call)
{
	profile->functions.count = LUGE_MAX(profile->functions.count, index + 1);
	LUGE_RESERVE(&profile->functions, profile->functions.count);
	add(&profile->functions.items[index], call);
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct luge_profile *profile = LUGE_CONTAINER_OF(visitor, struct luge_profile, visitor);

	(void)parent;
	if (LUGE_LIKELY(call->function < profile->functions.count))
		add(&profile->functions.items[call->function], call);
	else
		luge_profile_add(profile, call->function, call);
}

void luge_profile_init(struct luge_profile *profile)
{
	*profile = (struct luge_profile){.visitor.leave = leave};
}

void luge_profile_release(struct luge_profile *profile)
{
	for (size_t i = 0; i < profile->functions.count; i++)
		luge_histogram_release(&profile->functions.items[i].durations);
	free(profile->functions.items);
	*profile = (struct luge_profile){.visitor = profile->visitor};
}
