#include "lib/analysis/holders.h"

#include <stdlib.h>

enum {
	/* A tenure of this much of a wait has about the same activity, and is not read again. */
	NEARLY_ALL_PERCENT = 90,
};

struct tenure {
	uint64_t start_ns;
	uint64_t end_ns;
	uint32_t holder;
};

static uint64_t length_of(struct tenure tenure)
{
	return tenure.end_ns - tenure.start_ns;
}

/*
 * A waiter records only who held the lock as it began to wait. The other waiters show where the
 * lock changed hands after that. A thread that took it while it was free leaves no sign.
 */
static struct tenure longest_tenure(const struct luge_survey *survey, uint32_t first_holder)
{
	struct tenure current = {survey->start_ns, survey->end_ns, first_holder}, longest = {0};

	for (size_t i = 0; i < survey->sightings.count; i++) {
		const struct luge_sighting *sighting = &survey->sightings.items[i];

		if (sighting->holder == current.holder || sighting->holder == survey->waiter->tid)
			continue;
		current.end_ns = sighting->at_ns;
		longest = length_of(current) > length_of(longest) ? current : longest;
		current = (struct tenure){sighting->at_ns, survey->end_ns, sighting->holder};
	}
	return length_of(current) >= length_of(longest) ? current : longest;
}

static const struct luge_activity *activity_of(const struct luge_survey *survey, uint32_t tid)
{
	for (size_t i = 0; i < survey->threads.count; i++) {
		if (survey->threads.items[i].thread->tid == tid)
			return &survey->threads.items[i];
	}
	return NULL;
}

/* The wait for a lock that took most of the time, or NULL. */
static const struct luge_stall *lock_wait_of(const struct luge_recording *recording,
					     const struct luge_activity *activity, uint64_t ns)
{
	for (size_t i = 0; i < activity->libcalls.list.count; i++) {
		const struct luge_stall *stall = &activity->libcalls.list.items[i];

		if (luge_episode_ns(&stall->longest) > ns / 2 && stall->longest.holder &&
		    luge_libcall_takes_lock(recording->functions.items[stall->function].libcall))
			return stall;
	}
	return NULL;
}

/* Finds the holder, and leaves the survey with the time for which it held the lock. */
static int survey_tenure(struct luge_survey *survey, const struct luge_reading *reading,
			 struct luge_holder *holder)
{
	struct tenure tenure;

	if (luge_survey_read(survey, reading) < 0)
		return -ENOMEM;
	tenure = longest_tenure(survey, holder->wait.holder);
	holder->tid = tenure.holder;
	holder->held_ns = length_of(tenure);
	if (holder->held_ns >= luge_episode_ns(&holder->wait) / 100 * NEARLY_ALL_PERCENT)
		return 0;
	luge_survey_release(survey);
	*survey = (struct luge_survey){.trace = survey->trace,
				       .waiter = survey->waiter,
				       .start_ns = tenure.start_ns,
				       .end_ns = tenure.end_ns};
	return luge_survey_read(survey, reading);
}

/* Describes the holder whose wait is set. If that one waited in turn, it sets the wait of `next`.
 */
static int describe(struct luge_holder *holder, struct luge_holder *next,
		    const struct luge_reading *reading, struct luge_survey survey)
{
	int error = survey_tenure(&survey, reading, holder);
	const struct luge_activity *activity = error ? NULL : activity_of(&survey, holder->tid);

	if (activity) {
		const struct luge_stall *stall =
			lock_wait_of(reading->recording, activity, holder->held_ns);

		holder->thread = activity->thread;
		holder->state = activity->state;
		error = luge_activity_path(activity, &holder->path);
		if (stall)
			*next = (struct luge_holder){.function = stall->function,
						     .wait = stall->longest};
	}
	luge_survey_release(&survey);
	return error;
}

static bool has_come_back(const struct luge_holders *holders, uint32_t first_tid)
{
	uint32_t last_tid = holders->items[holders->count - 1].tid;

	for (size_t i = 0; i + 1 < holders->count; i++) {
		if (holders->items[i].tid == last_tid)
			return true;
	}
	return last_tid == first_tid;
}

int luge_holders_find(struct luge_holders *holders, const struct luge_reading *reading,
		      const struct luge_tracefile *trace,
		      const struct luge_tracefile_thread *waiter, const struct luge_stall *stall)
{
	struct luge_holder next = {.function = stall->function, .wait = stall->longest};
	uint32_t first_tid = waiter->tid;
	int error = 0;

	holders->count = 0;
	while (!error && next.wait.holder && holders->count < LUGE_HOLDERS_MAX) {
		struct luge_holder *holder = &holders->items[holders->count++];

		*holder = next;
		next = (struct luge_holder){0};
		error = describe(holder, &next, reading,
				 (struct luge_survey){.trace = trace,
						      .waiter = waiter,
						      .start_ns = holder->wait.start_ns,
						      .end_ns = holder->wait.end_ns,
						      .lock = holder->wait.subject});
		if (has_come_back(holders, first_tid))
			break;
		waiter = holder->thread;
	}
	return error;
}

void luge_holders_release(struct luge_holders *holders)
{
	for (size_t i = 0; i < holders->count; i++)
		free(holders->items[i].path.items);
}
