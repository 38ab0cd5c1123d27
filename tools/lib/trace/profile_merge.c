#include "lib/trace/profile_merge.h"

#include <errno.h>
#include <stdlib.h>

#include "format/libcalls.h"
#include "lib/util/alloc.h"

int luge_profile_merge_init(struct luge_profile *profile)
{
	return luge_profile_init(profile, &luge_libc_allocator, UINT64_MAX);
}

uint32_t luge_profile_merge_path(struct luge_profile *profile, uint32_t parent,
				 const struct luge_path *path)
{
	uint32_t index = luge_profile_add_path(profile, parent, path->function);
	struct luge_path *sum = &profile->paths[index];

	if (!index)
		return 0;
	sum->marks |= path->marks;
	sum->calls += path->calls;
	sum->total_ticks += path->total_ticks;
	luge_wait_add(&sum->self_wait, path->self_wait);
	if (luge_path_has_whole_call(path)) {
		sum->min_ticks = LUGE_MIN(sum->min_ticks, path->min_ticks);
		sum->max_ticks = LUGE_MAX(sum->max_ticks, path->max_ticks);
	}
	return index;
}

uint64_t luge_profile_count_calls(const struct luge_profile *profile)
{
	uint64_t calls = 0;

	for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++)
		calls += luge_libcall_of(profile->paths[i].function) ? 0 : profile->paths[i].calls;
	return calls;
}

static struct luge_path translate_path(struct luge_translation *translation, struct luge_path path)
{
	path.function = translation->function(translation, path.function);
	path.total_ticks = translation->ticks(translation, path.total_ticks);
	if (luge_path_has_whole_call(&path)) {
		path.min_ticks = translation->ticks(translation, path.min_ticks);
		path.max_ticks = translation->ticks(translation, path.max_ticks);
	}
	return path;
}

static int add_paths(struct luge_profile *profile, const struct luge_profile *more,
		     struct luge_translation *translation)
{
	uint32_t *places = calloc(more->path_count, sizeof(*places));
	int error = 0;

	if (!places)
		return -ENOMEM;
	places[LUGE_PATH_UNPLACED] = LUGE_PATH_UNPLACED;
	for (size_t i = LUGE_PATH_FIRST; i < more->path_count && !error; i++) {
		struct luge_path path =
			translation ? translate_path(translation, more->paths[i]) : more->paths[i];

		places[i] = luge_profile_merge_path(profile, places[path.parent], &path);
		error = places[i] ? 0 : -ENOMEM;
	}
	free(places);
	return error;
}

static int add_bucket(struct luge_profile *profile, struct luge_bucket bucket,
		      struct luge_translation *translation)
{
	if (translation) {
		bucket.function = translation->function(translation, bucket.function);
		bucket.number = luge_histogram_bucket(
			translation->ticks(translation, luge_histogram_middle(bucket.number)));
	}
	return luge_histograms_add(&profile->histograms, bucket);
}

int luge_profile_merge(struct luge_profile *profile, const struct luge_profile *more,
		       struct luge_translation *translation)
{
	struct luge_bucket bucket;

	if (add_paths(profile, more, translation) < 0 ||
	    luge_histograms_reserve(&profile->histograms,
				    (size_t)profile->histograms.count + more->histograms.count) < 0)
		return -ENOMEM;
	for (size_t cursor = 0; luge_histograms_next(&more->histograms, &cursor, &bucket);) {
		if (add_bucket(profile, bucket, translation) < 0)
			return -ENOMEM;
	}
	profile->paused_ticks += translation ? translation->ticks(translation, more->paused_ticks)
					     : more->paused_ticks;
	profile->event_count += more->event_count;
	profile->thread_count += more->thread_count;
	return 0;
}
