#include "lib/trace/damage.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/human.h"

/* A file that cannot be opened has no offset, and so comes before its other damage. */
static bool is_before(const struct luge_damage *a, const struct luge_damage *b)
{
	if (a->trace != b->trace)
		return (uintptr_t)a->trace < (uintptr_t)b->trace;
	if (a->begin != b->begin)
		return a->begin < b->begin;
	return (uintptr_t)a->thread < (uintptr_t)b->thread;
}

int luge_damages_add(luge_damages *damages, const struct luge_damage *damage)
{
	size_t low = 0, high = damages->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (is_before(&damages->items[middle], damage))
			low = middle + 1;
		else
			high = middle;
	}
	if (low < damages->count && !is_before(damage, &damages->items[low]))
		return 0;
	if (LUGE_TRY_RESERVE(damages, damages->count + 1) < 0)
		return -ENOMEM;
	memmove(&damages->items[low + 1], &damages->items[low],
		(damages->count++ - low) * sizeof(*damage));
	damages->items[low] = *damage;
	return 0;
}

int luge_tracefile_warn_of_gaps(struct luge_tracefile *trace)
{
	uint64_t count = trace->lost_events - trace->late_events;
	size_t place = trace->warnings.count;
	struct luge_problem warning;
	char *text;
	int error;

	if (!count)
		return 0;
	luge_problem_set(&warning,
			 "%s events are missing, and the calls around them are marked as cut",
			 luge_human_count(count).text);
	if (!trace->gaps_warning) {
		error = luge_tracefile_warn(trace, "%s", warning.text);
		if (trace->warnings.count > place && place < LUGE_WARNINGS_MAX)
			trace->gaps_warning = place + 1;
		return error;
	}
	text = strdup(warning.text);
	if (!text)
		return -ENOMEM;
	free(trace->warnings.items[trace->gaps_warning - 1]);
	trace->warnings.items[trace->gaps_warning - 1] = text;
	return 0;
}

/* The warning of gaps sums up the damage, and so stays after it. */
static int warn_of_bytes(struct luge_tracefile *trace, const struct luge_damage *damage)
{
	size_t last = trace->warnings.count;
	int error = luge_tracefile_warn(
		trace, "bytes %llu to %llu are damaged and were skipped; the rest is sound",
		(unsigned long long)damage->begin, (unsigned long long)damage->end);

	if (!error && trace->gaps_warning && last < LUGE_WARNINGS_MAX) {
		char **gaps = &trace->warnings.items[trace->gaps_warning++ - 1];
		char *added = trace->warnings.items[last];

		memmove((void *)(gaps + 1), (void *)gaps,
			(size_t)(&trace->warnings.items[last] - gaps) * sizeof(*gaps));
		*gaps = added;
	}
	return error;
}

static int lose_events(struct luge_tracefile *trace, const struct luge_damage *damage)
{
	struct luge_tracefile_thread *thread =
		&trace->threads.items[damage->thread - trace->threads.items];
	uint64_t count = LUGE_MIN(damage->lost_events, thread->event_count);

	thread->event_count -= count;
	thread->lost_events += count;
	trace->event_count -= count;
	trace->lost_events += count;
	return luge_tracefile_warn_of_gaps(trace);
}

/* Returns 1 if the trace did not have it, 0 if it did, or -ENOMEM. */
static int remember(struct luge_tracefile *trace, uint64_t begin,
		    const struct luge_tracefile_thread *thread)
{
	size_t known_count = trace->damages.count;
	int error = luge_damages_add(&trace->damages,
				     &(struct luge_damage){.begin = begin, .thread = thread});

	return error ? error : trace->damages.count > known_count;
}

/* The bytes are remembered apart from the loss, since several threads can lose events to them. */
int luge_tracefile_add_damage(struct luge_tracefile *trace, const struct luge_damage *damage)
{
	int result = remember(trace, damage->begin, NULL);

	if (result > 0 && damage->error)
		return luge_tracefile_warn(
			trace,
			"it can no longer be opened (%s); leave it in place while luge reads",
			luge_error_text(damage->error));
	if (result > 0) {
		trace->is_damaged = true;
		result = warn_of_bytes(trace, damage);
	}
	if (!result && damage->thread)
		result = remember(trace, damage->begin, damage->thread);
	return result > 0 ? lose_events(trace, damage) : result;
}
