#include "calls/profile.h"

#include <errno.h>

int luge_profile_init(struct luge_profile *profile, struct luge_allocator *allocator,
		      uint64_t max_paths)
{
	*profile = (struct luge_profile){.changed_paths = LUGE_NO_CHANGE, .max_paths = max_paths};
	if (luge_call_tree_init(&profile->tree, sizeof(struct luge_path), LUGE_PATH_FIRST,
				allocator) < 0)
		return -ENOMEM;
	return luge_histograms_init(&profile->histograms, allocator);
}

void luge_profile_release(struct luge_profile *profile)
{
	luge_call_tree_release(&profile->tree, sizeof(struct luge_path));
	luge_histograms_release(&profile->histograms);
	*profile = (struct luge_profile){0};
}

uint32_t luge_profile_add_path(struct luge_profile *profile, uint32_t parent, uint32_t function)
{
	uint32_t index = luge_profile_find(profile, parent, function);

	if (index)
		return index;
	index = luge_call_tree_add(&profile->tree, sizeof(struct luge_path),
				   (struct luge_call_node){parent, function});
	if (index)
		luge_profile_change_path(profile, index)->min_ticks = UINT64_MAX;
	return index;
}

uint32_t luge_profile_place(struct luge_profile *profile, uint32_t parent, uint32_t function)
{
	bool is_full = profile->path_count - LUGE_PATH_FIRST >= profile->max_paths;

	return luge_profile_add_path(
		profile, is_full && parent != LUGE_PATH_ROOT ? LUGE_PATH_UNPLACED : parent,
		function);
}

int luge_profile_add_calls(struct luge_profile *profile, uint32_t index, uint64_t ticks,
			   uint64_t count)
{
	struct luge_path *path = luge_profile_change_path(profile, index);

	luge_path_add_calls(path, ticks, count);
	return luge_histograms_add(
		&profile->histograms,
		(struct luge_bucket){path->function, luge_histogram_bucket(ticks), count});
}
