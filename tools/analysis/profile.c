#include "analysis/profile.h"

#include <stdlib.h>

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct luge_profile *profile = LUGE_CONTAINER_OF(visitor, struct luge_profile, visitor);
	struct luge_figures *figures;

	(void)parent;
	if (LUGE_UNLIKELY(call->function >= profile->functions.count)) {
		profile->functions.count = (size_t)call->function + 1;
		LUGE_RESERVE(&profile->functions, profile->functions.count);
	}
	figures = &profile->functions.items[call->function];
	figures->seen = true;
	figures->calls += call->entered;
	figures->total_ns += call->outermost ? call->duration_ns : 0;
	figures->self_ns += call->self_ns;
	if (luge_call_is_whole(call))
		luge_histogram_add(&figures->durations, call->duration_ns);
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
}
