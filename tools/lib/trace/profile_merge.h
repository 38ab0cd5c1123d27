/* Adds profiles to one another. Those that return an int give 0 or -ENOMEM. */
#pragma once

#include "calls/profile.h"

/* Begins an empty profile with no limit on its paths. */
int luge_profile_merge_init(struct luge_profile *profile);

/* Adds the figures of a path from elsewhere to a child of `parent`. Returns that child, or 0 when
 * out of memory. */
uint32_t luge_profile_merge_path(struct luge_profile *profile, uint32_t parent,
				 const struct luge_path *path);

/* Without library calls, as a report has them by default. */
uint64_t luge_profile_count_calls(const struct luge_profile *profile);

/* How a profile's function ids and ticks are to be understood in another. */
struct luge_translation {
	uint32_t (*function)(struct luge_translation *translation, uint32_t id);
	uint64_t (*ticks)(struct luge_translation *translation, uint64_t ticks);
};

/* With no translation, both have the same functions and clock. */
int luge_profile_merge(struct luge_profile *profile, const struct luge_profile *more,
		       struct luge_translation *translation);

static inline bool luge_path_has_whole_call(const struct luge_path *path)
{
	return path->min_ticks <= path->max_ticks;
}
