#include "lib/analysis/thread_profiles.h"

#include <stdlib.h>

struct gathering {
	struct luge_analysis analysis;
	struct luge_thread_profiles profiles;
	struct luge_map indexes; /* in the threads, plus one, by address */
	size_t current;
};

static struct gathering *gathering_of(const struct luge_analysis *analysis)
{
	return LUGE_CONTAINER_OF(analysis, struct gathering, analysis);
}

static struct luge_thread_profile *current(struct gathering *gathering)
{
	return &gathering->profiles.threads.items[gathering->current];
}

static int turn_to(struct gathering *gathering, const struct luge_item *item)
{
	struct luge_thread_profile begun = {.trace = item->trace, .thread = item->thread};
	uint32_t *index = luge_map_insert(&gathering->indexes, (uintptr_t)item->thread);

	if (!index || (!*index && LUGE_APPEND(&gathering->profiles.threads, begun) < 0))
		return -ENOMEM;
	*index = *index ? *index : (uint32_t)gathering->profiles.threads.count;
	gathering->current = *index - 1;
	return 0;
}

static int end_thread(struct gathering *gathering)
{
	struct luge_thread_profile *thread = current(gathering);
	int error = luge_flat_profile_digest(&thread->profile, &thread->functions);

	if (!error && gathering->profiles.keeps_total)
		error = luge_flat_profile_merge(&gathering->profiles.total, &thread->profile, NULL);
	luge_flat_profile_release(&thread->profile);
	return error;
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct gathering *gathering = gathering_of(analysis);
	const struct luge_item *item = batch.items, *end = item + batch.count;
	int error = 0;

	while (item < end && !error) {
		struct luge_batch calls = {.items = item};

		while (item < end &&
		       (item->kind == LUGE_ITEM_LEAVE || item->kind == LUGE_ITEM_WAITED))
			item++;
		calls.count = (size_t)(item - calls.items);
		if (calls.count)
			error = luge_flat_profile_add(&current(gathering)->profile, calls);
		else if (luge_item_turns_to_thread(item))
			error = turn_to(gathering, item);
		else if (item->kind == LUGE_ITEM_THREAD_END)
			error = end_thread(gathering);
		item += !calls.count;
	}
	return error;
}

static int init(struct luge_analysis *fork, const struct luge_analysis *whole)
{
	gathering_of(fork)->profiles.keeps_total = gathering_of(whole)->profiles.keeps_total;
	gathering_of(fork)->indexes.allocator = &luge_libc_allocator;
	return 0;
}

/* A thread that a fork did not end is the one that the whole is on. */
static int merge_thread(struct gathering *whole, struct luge_thread_profile *thread,
			const uint32_t *functions)
{
	if (!thread->functions.items)
		return luge_flat_profile_merge(&current(whole)->profile, &thread->profile,
					       functions);
	for (size_t i = 0; i < thread->functions.count; i++)
		thread->functions.items[i].index = functions[thread->functions.items[i].index];
	if (LUGE_APPEND(&whole->profiles.threads, *thread) < 0)
		return -ENOMEM;
	thread->functions.items = NULL;
	return 0;
}

static int merge(struct luge_analysis *whole, struct luge_analysis *fork, const uint32_t *functions)
{
	struct luge_thread_profiles *more = &gathering_of(fork)->profiles;
	int error = luge_flat_profile_merge(&gathering_of(whole)->profiles.total, &more->total,
					    functions);

	for (size_t i = 0; i < more->threads.count && !error; i++)
		error = merge_thread(gathering_of(whole), &more->threads.items[i], functions);
	return error;
}

static void release(struct luge_analysis *fork)
{
	luge_thread_profiles_release(&gathering_of(fork)->profiles);
	luge_map_release(&gathering_of(fork)->indexes);
}

int luge_thread_profiles_read(struct luge_thread_profiles *profiles, struct luge_reading *reading,
			      const luge_stretches *stretches)
{
	static const struct luge_analysis_ops ops = {add, sizeof(struct gathering), init, merge,
						     release};
	struct gathering gathering = {.analysis = {&ops},
				      .profiles = *profiles,
				      .indexes.allocator = &luge_libc_allocator};
	int error = luge_read(reading, &(struct luge_query){0}, stretches, &gathering.analysis);

	*profiles = gathering.profiles;
	luge_map_release(&gathering.indexes);
	return error;
}

void luge_thread_profiles_release(struct luge_thread_profiles *profiles)
{
	for (size_t i = 0; i < profiles->threads.count; i++) {
		free(profiles->threads.items[i].functions.items);
		luge_flat_profile_release(&profiles->threads.items[i].profile);
	}
	free(profiles->threads.items);
	luge_flat_profile_release(&profiles->total);
}
