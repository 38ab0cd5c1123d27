#include "lib/live/moved_paths.h"

#include <stdlib.h>

/* The totals of a path's callees. */
struct callees {
	uint64_t ticks;
	bool is_any_in_doubt;
};

static bool is_on_coroutine(const struct luge_path *path)
{
	return path->marks & LUGE_PATH_ON_COROUTINE;
}

bool luge_has_coroutine_paths(const struct luge_profile *profile)
{
	for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++) {
		if (is_on_coroutine(&profile->paths[i]))
			return true;
	}
	return false;
}

static bool is_in_doubt(const struct luge_path *path, const struct callees *callees,
			const struct luge_map *moved)
{
	/*
	 * An unwound or jumped call has no exit of its own, so its real end may have been on
	 * another thread.
	 */
	if (path->marks & LUGE_PATH_UNWOUND ||
	    (path->marks & LUGE_PATH_JUMPED &&
	     (callees->is_any_in_doubt || path->parent == LUGE_PATH_UNPLACED)))
		return true;
	return is_on_coroutine(path) && luge_map_find(moved, path->function);
}

/* Adds the functions of the paths that it cuts to `cut`. Callees come after their callers. */
static int cut_paths(struct luge_profile *profile, const struct luge_map *moved,
		     struct luge_map *cut)
{
	struct callees *callees = calloc(profile->path_count, sizeof(*callees));
	int error = callees ? 0 : -ENOMEM;

	for (size_t i = profile->path_count; !error && i-- > LUGE_PATH_FIRST;) {
		struct luge_path *path = &profile->paths[i];

		if (is_in_doubt(path, &callees[i], moved)) {
			path->total_ticks = callees[i].ticks;
			path->self_wait = (struct luge_wait){0};
			callees[path->parent].is_any_in_doubt = true;
			error = luge_map_insert(cut, path->function) ? 0 : -ENOMEM;
		}
		callees[path->parent].ticks += path->total_ticks;
	}
	free(callees);
	return error;
}

/*
 * A histogram does not say which path a duration came from, so all of the function's durations are
 * dropped.
 */
static int drop_durations(struct luge_profile *profile, const struct luge_map *cut)
{
	struct luge_histograms kept;
	struct luge_bucket bucket;
	int error = luge_histograms_init(&kept, profile->tree.allocator);

	if (!error)
		error = luge_histograms_reserve(&kept, profile->histograms.count);
	for (size_t cursor = 0;
	     !error && luge_histograms_next(&profile->histograms, &cursor, &bucket);) {
		if (!luge_map_find(cut, bucket.function))
			error = luge_histograms_set(&kept, bucket);
	}
	if (error) {
		luge_histograms_release(&kept);
		return error;
	}
	luge_histograms_release(&profile->histograms);
	profile->histograms = kept;
	for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++) {
		if (luge_map_find(cut, profile->paths[i].function)) {
			profile->paths[i].min_ticks = UINT64_MAX;
			profile->paths[i].max_ticks = 0;
		}
	}
	return 0;
}

void luge_cut_moved_paths(struct luge_tracefile *trace, bool can_have_moved)
{
	struct luge_map moved = {.allocator = &luge_libc_allocator};
	struct luge_map cut = {.allocator = &luge_libc_allocator};
	struct luge_profile *profile = &trace->profile;

	for (size_t i = LUGE_PATH_FIRST; can_have_moved && i < profile->path_count; i++) {
		if (profile->paths[i].marks & LUGE_PATH_LACKED_ENTRY)
			luge_tracefile_got_memory(
				trace, luge_map_insert(&moved, profile->paths[i].function));
	}
	if (moved.count) {
		luge_tracefile_got_memory(trace, !cut_paths(profile, &moved, &cut) &&
							 !drop_durations(profile, &cut));
		luge_tracefile_warn(
			trace,
			"coroutines may have moved between threads, which a profile cannot follow, so the calls of %zu function%s on them are cut; trace or ring mode times them",
			cut.count, cut.count == 1 ? "" : "s");
	}
	for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++)
		profile->paths[i].marks &= LUGE_PATH_JUMPED_OUT;
	luge_map_release(&moved);
	luge_map_release(&cut);
}
