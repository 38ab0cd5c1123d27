/* A profile: the calling-context tree, and each function's histogram. Times are in ticks. */
#pragma once

#include "calls/call_tree.h"
#include "calls/histograms.h"
#include "format/wait.h"

enum {
	LUGE_PATH_ROOT,
	/*
	 * The parent of one path for each function that was called where the tree had no more room.
	 * The time of such a call stays in the last caller that has a path.
	 */
	LUGE_PATH_UNPLACED,
	LUGE_PATH_FIRST,
};

/* What has happened to a path's calls. */
enum luge_path_mark {
	/* These four are of calls on coroutine stacks, which other threads may have run too. */
	LUGE_PATH_ON_COROUTINE = 1 << 0,
	LUGE_PATH_LACKED_ENTRY = 1 << 1, /* an exit came for a call that was not open */
	LUGE_PATH_JUMPED = 1 << 2,       /* a call ended with the callee that it had jumped to */
	LUGE_PATH_UNWOUND = 1 << 3,
	LUGE_PATH_JUMPED_OUT = 1 << 4, /* one ended as LUGE_END_TAIL_OUT, on any stack */
};

/* A node of the call tree. Its self time is its total less its children's. */
struct luge_path {
	uint32_t parent; /* an earlier path */
	uint32_t function;
	/* The next in the list of paths changed since the last journal entry; 0 if not listed. */
	uint32_t next_changed;
	uint8_t marks; /* enum luge_path_mark */
	bool has_new_marks;
	uint64_t calls; /* entered and ended, whole or not */
	uint64_t total_ticks;
	/* Of whole calls. min_ticks is above max_ticks until there has been one. */
	uint64_t min_ticks;
	uint64_t max_ticks;
	struct luge_wait self_wait; /* the part of its self time that was off the processor */
};

/* Ends a list of changes. */
#define LUGE_NO_CHANGE UINT32_MAX

struct luge_profile {
	union {
		struct luge_call_tree tree;
		struct {
			struct luge_path *paths;
			size_t path_count; /* including the root and LUGE_PATH_UNPLACED */
		};
	};
	uint32_t changed_paths;
	size_t new_mark_count; /* how many paths have new marks */
	struct luge_histograms histograms;
	/* Past this many, only outermost and unplaced paths are added. */
	uint64_t max_paths;
	uint64_t paused_ticks;
	uint64_t event_count;
	uint64_t thread_count;
};

/* Returns 0 or -ENOMEM. Release the profile in either case. */
int luge_profile_init(struct luge_profile *profile, struct luge_allocator *allocator,
		      uint64_t max_paths);
void luge_profile_release(struct luge_profile *profile);

/* Finds or adds a path, whatever the limit, and returns its index; or 0 when out of memory. */
uint32_t luge_profile_add_path(struct luge_profile *profile, uint32_t parent, uint32_t function);

/* The slow half of luge_profile_path(): adds the path, or uses an unplaced one at the limit. */
uint32_t luge_profile_place(struct luge_profile *profile, uint32_t parent, uint32_t function);

/* Returns the path's index, or 0 if there is none. */
static inline uint32_t luge_profile_find(const struct luge_profile *profile, uint32_t parent,
					 uint32_t function)
{
	return luge_call_tree_find(&profile->tree, sizeof(struct luge_path),
				   (struct luge_call_node){parent, function});
}

/* The index of the path for a call of `function` from `parent`; 0 when out of memory. */
static inline uint32_t luge_profile_path(struct luge_profile *profile, uint32_t parent,
					 uint32_t function)
{
	uint32_t index = luge_profile_find(profile, parent, function);

	return LUGE_LIKELY(index) ? index : luge_profile_place(profile, parent, function);
}

/* Lists the path as changed. The pointer lasts until the next addition. */
static inline struct luge_path *luge_profile_change_path(struct luge_profile *profile,
							 uint32_t index)
{
	struct luge_path *path = &profile->paths[index];

	if (LUGE_UNLIKELY(!path->next_changed)) {
		path->next_changed = profile->changed_paths;
		profile->changed_paths = index;
	}
	return path;
}

/* Adds whole calls of one duration to the path, but not to its function's histogram. */
static inline void luge_path_add_calls(struct luge_path *path, uint64_t ticks, uint64_t count)
{
	path->calls += count;
	path->total_ticks += count * ticks;
	if (LUGE_UNLIKELY(ticks < path->min_ticks))
		path->min_ticks = ticks;
	if (LUGE_UNLIKELY(ticks > path->max_ticks))
		path->max_ticks = ticks;
}

/* Adds them to both. Returns 0 or -ENOMEM. */
int luge_profile_add_calls(struct luge_profile *profile, uint32_t index, uint64_t ticks,
			   uint64_t count);

static inline void luge_profile_mark(struct luge_profile *profile, uint32_t index, unsigned marks)
{
	struct luge_path *path = &profile->paths[index];

	if (LUGE_LIKELY(!(marks & ~path->marks)))
		return;
	path->marks |= (uint8_t)marks;
	profile->new_mark_count += !path->has_new_marks;
	path->has_new_marks = true;
}
