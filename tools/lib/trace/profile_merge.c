#include "lib/trace/profile_merge.h"

#include <stdlib.h>

#include "lib/util/alloc.h"

void luge_profile_merge_init(struct luge_profile *profile)
{
	if (luge_profile_init(profile, &luge_libc_allocator, UINT64_MAX) < 0)
		luge_fail_out_of_memory();
}

uint32_t luge_profile_merge_path(struct luge_profile *profile, uint32_t parent,
				 const struct luge_path *path)
{
	uint32_t index = luge_profile_add_path(profile, parent, path->function);
	struct luge_path *sum = luge_check_alloc(index ? &profile->paths[index] : NULL);

	sum->marks |= path->marks;
	sum->calls += path->calls;
	sum->total_ticks += path->total_ticks;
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
		calls += profile->paths[i].calls;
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

static void add_paths(struct luge_profile *profile, const struct luge_profile *more,
		      struct luge_translation *translation)
{
	uint32_t *places = luge_xcalloc(more->path_count, sizeof(*places));

	places[LUGE_PATH_UNPLACED] = LUGE_PATH_UNPLACED;
	for (size_t i = LUGE_PATH_FIRST; i < more->path_count; i++) {
		struct luge_path path =
			translation ? translate_path(translation, more->paths[i]) : more->paths[i];

		places[i] = luge_profile_merge_path(profile, places[path.parent], &path);
	}
	free(places);
}

static void add_bucket(struct luge_profile *profile, struct luge_bucket bucket,
		       struct luge_translation *translation)
{
	if (translation) {
		bucket.function = translation->function(translation, bucket.function);
		bucket.number = luge_histogram_bucket(
			translation->ticks(translation, luge_histogram_middle(bucket.number)));
	}
	if (luge_histograms_add(&profile->histograms, bucket) < 0)
		luge_fail_out_of_memory();
}

void luge_profile_merge(struct luge_profile *profile, const struct luge_profile *more,
			struct luge_translation *translation)
{
	struct luge_bucket bucket;

	add_paths(profile, more, translation);
	if (luge_histograms_reserve(&profile->histograms,
				    (size_t)profile->histograms.count + more->histograms.count) < 0)
		luge_fail_out_of_memory();
	for (size_t cursor = 0; luge_histograms_next(&more->histograms, &cursor, &bucket);)
		add_bucket(profile, bucket, translation);
	profile->paused_ticks += translation ? translation->ticks(translation, more->paused_ticks)
					     : more->paused_ticks;
	profile->event_count += more->event_count;
	profile->thread_count += more->thread_count;
}
