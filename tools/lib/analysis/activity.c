#include "lib/analysis/activity.h"

#include <stdlib.h>

#include "lib/reader/lanes.h"

struct open_call {
	uint32_t activity; /* of the thread that entered it */
	uint32_t node;     /* LUGE_TREE_ROOT on any other stack than its own */
	bool is_libcall;
};

struct surveyor {
	struct luge_analysis analysis;
	struct luge_survey survey;
	struct luge_map numbers;            /* from a thread's address to its index plus one */
	uint32_t current;                   /* the index of the thread that the items are of */
	const struct luge_capture *capture; /* of the next item */
	struct luge_lanes open;
};

static struct surveyor *surveyor_of(const struct luge_analysis *analysis)
{
	return LUGE_CONTAINER_OF(analysis, struct surveyor, analysis);
}

static int turn_to(struct surveyor *surveyor, const struct luge_tracefile_thread *thread)
{
	uint32_t *number;

	surveyor->numbers.allocator = &luge_libc_allocator;
	number = luge_map_insert(&surveyor->numbers, (uintptr_t)thread);
	if (!number)
		return -ENOMEM;
	if (!*number) {
		if (LUGE_APPEND(&surveyor->survey.threads,
				(struct luge_activity){.thread = thread}))
			return -ENOMEM;
		*number = (uint32_t)surveyor->survey.threads.count;
	}
	surveyor->current = *number - 1;
	return 0;
}

/* The tree has only the thread's own stack: a coroutine has open calls while it is parked too. */
static int enter(struct surveyor *surveyor, struct open_call *open, const struct luge_item *item)
{
	*open = (struct open_call){.activity = surveyor->current,
				   .is_libcall = item->enter.is_libcall};
	if (item->enter.stack)
		return 0;
	open->node = luge_tree_child(&surveyor->survey.threads.items[open->activity].tree,
				     item->depth ? open[-1].node : LUGE_TREE_ROOT, item->function);
	return open->node ? 0 : -ENOMEM;
}

/* Only a call that takes a lock has a holder. One that ends with the window may not have ended. */
static int add_sightings(struct surveyor *surveyor, const struct luge_item *item, uint32_t tid)
{
	struct luge_survey *survey = &surveyor->survey;
	const struct luge_capture *capture = surveyor->capture;

	if (!capture || !luge_capture_holder(capture) || capture->arguments[0] != survey->lock)
		return 0;
	if (item->entered &&
	    LUGE_APPEND(&survey->sightings,
			(struct luge_sighting){item->at_ns - item->leave.duration_ns,
					       luge_capture_holder(capture)}) < 0)
		return -ENOMEM;
	if (!capture->has_result || capture->result || item->at_ns >= survey->end_ns)
		return 0;
	return LUGE_APPEND(&survey->sightings, (struct luge_sighting){item->at_ns, tid});
}

static int leave(struct surveyor *surveyor, const struct open_call *open,
		 const struct luge_item *item)
{
	struct luge_activity *activity = &surveyor->survey.threads.items[open->activity];

	if (open->node)
		activity->tree.nodes.items[open->node].self_ns += item->leave.self_ns;
	if (!open->is_libcall)
		return 0;
	if (add_sightings(surveyor, item, activity->thread->tid) < 0)
		return -ENOMEM;
	return luge_stalls_add_libcall(&activity->libcalls, item, (struct luge_wait){0},
				       surveyor->capture);
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct surveyor *surveyor = surveyor_of(analysis);
	int error = 0;

	for (size_t i = 0; i < batch.count && !error; i++) {
		const struct luge_item *item = &batch.items[i];

		if (luge_item_is_call(item)) {
			struct open_call *open =
				luge_lanes_at(&surveyor->open, item->lane, item->depth);

			if (!open)
				return -ENOMEM;
			error = item->kind == LUGE_ITEM_ENTER ? enter(surveyor, open, item)
							      : leave(surveyor, open, item);
		} else if (item->kind == LUGE_ITEM_WAIT) {
			luge_wait_add(&surveyor->survey.threads.items[surveyor->current].wait,
				      item->wait);
		} else if (luge_item_turns_to_thread(item)) {
			error = turn_to(surveyor, item->thread);
		}
		surveyor->capture = item->kind == LUGE_ITEM_CAPTURE ? item->capture : NULL;
	}
	return error;
}

static int init(struct luge_analysis *fork, const struct luge_analysis *whole)
{
	surveyor_of(fork)->survey.end_ns = surveyor_of(whole)->survey.end_ns;
	surveyor_of(fork)->survey.lock = surveyor_of(whole)->survey.lock;
	surveyor_of(fork)->open.entry_bytes = sizeof(struct open_call);
	return 0;
}

static int merge_activity(struct surveyor *surveyor, const struct luge_activity *more,
			  const uint32_t *functions)
{
	struct luge_activity *activity;

	if (turn_to(surveyor, more->thread) < 0)
		return -ENOMEM;
	activity = &surveyor->survey.threads.items[surveyor->current];
	luge_wait_add(&activity->wait, more->wait);
	if (luge_stalls_merge(&activity->libcalls, &more->libcalls, functions) < 0)
		return -ENOMEM;
	return luge_tree_merge(&activity->tree, &more->tree, functions);
}

static int merge(struct luge_analysis *whole, struct luge_analysis *fork, const uint32_t *functions)
{
	struct surveyor *surveyor = surveyor_of(whole);
	const struct luge_survey *more = &surveyor_of(fork)->survey;
	int error = 0;

	for (size_t i = 0; i < more->threads.count && !error; i++)
		error = merge_activity(surveyor, &more->threads.items[i], functions);
	for (size_t i = 0; i < more->sightings.count && !error; i++)
		error = LUGE_APPEND(&surveyor->survey.sightings, more->sightings.items[i]);
	return error;
}

static void release(struct luge_analysis *analysis)
{
	luge_survey_release(&surveyor_of(analysis)->survey);
	luge_map_release(&surveyor_of(analysis)->numbers);
	luge_lanes_release(&surveyor_of(analysis)->open);
}

/* A thread that ended before the latest snapshot is only in an earlier file. */
static int list_other_threads(const struct luge_survey *survey, const struct luge_reading *reading,
			      luge_stretches *stretches)
{
	int error = luge_stretches_of(reading->recording, reading->selection, stretches);
	size_t count = stretches->count;

	stretches->count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct luge_stretch *stretch = &stretches->items[i];

		if (stretch->thread && stretch->thread != survey->waiter &&
		    (stretch->trace == survey->trace ||
		     luge_tracefiles_overlap(stretch->trace, survey->trace)))
			stretches->items[stretches->count++] = *stretch;
	}
	return error;
}

static uint64_t open_ns(const struct luge_activity *activity)
{
	const struct luge_tree_node *nodes = activity->tree.nodes.items;

	return nodes ? nodes[LUGE_TREE_ROOT].total_ns : 0;
}

/* Nothing says what a thread did after its last event, unless that entered a blocking call. */
static void judge_state(struct luge_activity *activity, const struct luge_survey *survey,
			uint64_t unmeasured_ns)
{
	uint64_t seen_ns = LUGE_MIN(open_ns(activity), survey->end_ns - survey->start_ns);
	uint64_t times[] = {
		[LUGE_STATE_UNKNOWN] = survey->trace->has_waits ? unmeasured_ns : seen_ns,
		[LUGE_STATE_RUNNABLE] = activity->wait.runnable_ns,
		[LUGE_STATE_BLOCKED] = activity->wait.blocked_ns,
	};

	activity->running_ns = times[LUGE_STATE_RUNNING] =
		seen_ns -
		LUGE_MIN(seen_ns, times[LUGE_STATE_UNKNOWN] + luge_wait_ns(activity->wait));
	for (unsigned state = 0; state < LUGE_COUNT_OF(times); state++) {
		if (times[state] > times[activity->state])
			activity->state = state;
	}
}

static int by_running_time(const void *left, const void *right)
{
	const struct luge_activity *a = left, *b = right;

	if (a->running_ns != b->running_ns)
		return a->running_ns > b->running_ns ? -1 : 1;
	return (a->thread->serial > b->thread->serial) - (a->thread->serial < b->thread->serial);
}

static int by_time(const void *left, const void *right)
{
	const struct luge_sighting *a = left, *b = right;

	if (a->at_ns != b->at_ns)
		return a->at_ns < b->at_ns ? -1 : 1;
	return (a->holder > b->holder) - (a->holder < b->holder);
}

static void release_activity(struct luge_activity *activity)
{
	luge_tree_release(&activity->tree);
	luge_stalls_release(&activity->libcalls);
}

static void conclude(struct surveyor *surveyor, const struct luge_findings *findings)
{
	struct luge_survey *survey = &surveyor->survey;
	size_t count = survey->threads.count;

	for (size_t i = 0; i < count; i++)
		luge_tree_add_up(&survey->threads.items[i].tree);
	for (size_t i = 0; i < findings->threads.count; i++) {
		const struct luge_thread_findings *found = &findings->threads.items[i];
		const uint32_t *number =
			luge_map_find(&surveyor->numbers, (uintptr_t)found->thread);

		if (number)
			judge_state(&survey->threads.items[*number - 1], survey,
				    found->unmeasured_ns);
	}
	survey->threads.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (open_ns(&survey->threads.items[i]))
			survey->threads.items[survey->threads.count++] = survey->threads.items[i];
		else
			release_activity(&survey->threads.items[i]);
	}
	if (survey->threads.count)
		qsort(survey->threads.items, survey->threads.count, sizeof(struct luge_activity),
		      by_running_time);
	if (survey->sightings.count)
		qsort(survey->sightings.items, survey->sightings.count,
		      sizeof(struct luge_sighting), by_time);
}

int luge_survey_read(struct luge_survey *survey, const struct luge_reading *reading)
{
	static const struct luge_analysis_ops ops = {add, sizeof(struct surveyor), init, merge,
						     release};
	const struct luge_query query = {.has_enters = true, .has_details = true};
	struct surveyor surveyor = {.analysis = {&ops},
				    .survey = *survey,
				    .open.entry_bytes = sizeof(struct open_call)};
	struct luge_reading again = luge_reading_like(reading);
	struct luge_selection window;
	luge_stretches stretches = {0};
	int error;

	luge_selection_init(&window);
	window.from_ns = survey->start_ns;
	window.to_ns = survey->end_ns;
	window.has_libcalls = true;
	again.selection = &window;
	again.progress = NULL;
	error = list_other_threads(survey, &again, &stretches);
	if (!error && stretches.count)
		error = luge_read(&again, &query, &stretches, &surveyor.analysis);
	if (!error)
		conclude(&surveyor, &again.findings);
	*survey = surveyor.survey;
	surveyor.survey = (struct luge_survey){0};
	release(&surveyor.analysis);
	luge_findings_release(&again.findings);
	luge_selection_release(&window);
	free(stretches.items);
	return error;
}

void luge_survey_release(struct luge_survey *survey)
{
	for (size_t i = 0; i < survey->threads.count; i++)
		release_activity(&survey->threads.items[i]);
	free(survey->threads.items);
	free(survey->sightings.items);
}

/* Of the outermost calls it takes the longest, however short. */
int luge_activity_path(const struct luge_activity *activity, luge_call_path *path)
{
	const struct luge_tree_node *nodes = activity->tree.nodes.items;
	int error = 0;

	for (uint32_t node = LUGE_TREE_ROOT; !error;) {
		uint64_t most_ns = node ? nodes[node].total_ns / 2 : 0;
		uint32_t longest = LUGE_TREE_ROOT;

		for (uint32_t child = nodes[node].first_child; child;
		     child = nodes[child].next_sibling) {
			if (nodes[child].total_ns > most_ns) {
				most_ns = nodes[child].total_ns;
				longest = child;
			}
		}
		if (!longest)
			break;
		node = longest;
		error = LUGE_APPEND(path, nodes[node].function);
	}
	return error;
}
