#include "lib/analysis/breakdown.h"

#include <stdlib.h>

#include "lib/reader/extent.h"
#include "lib/reader/lanes.h"

struct place {
	uint32_t breakdown;
	uint32_t node; /* LUGE_TREE_ROOT outside the chosen calls */
};

struct open_call {
	uint32_t function;
	uint32_t nesting_above; /* of the wanted calls that it makes */
	struct place places[LUGE_ROLE_COUNT];
	bool is_slow_call;
	bool is_libcall;
};

struct open_slow_call {
	uint32_t breakdown;
	uint32_t stack;
	uint32_t depth;
	const struct luge_tracefile_thread *thread; /* NULL if any thread can run its stack */
};

struct gathering {
	struct luge_analysis analysis;
	const struct luge_call_set *chosen;
	struct luge_breakdown *breakdowns;
	size_t count;
	struct luge_item turn;              /* that named the thread */
	const struct luge_capture *capture; /* of the next item */
	struct luge_wait self_wait;         /* of the call that is left next */
	struct luge_lanes open;
	/* The innermost call that was open after the latest entry or exit, or NULL. */
	const struct open_call *innermost;
	LUGE_ARRAY(struct open_slow_call) slow_calls;
};

static struct gathering *gathering_of(const struct luge_analysis *analysis)
{
	return LUGE_CONTAINER_OF(analysis, struct gathering, analysis);
}

/* Returns LUGE_TREE_ROOT when out of memory. */
static uint32_t callee_of(struct luge_tree *tree, uint32_t caller, uint32_t function)
{
	uint32_t node = luge_tree_find(tree, caller, function);

	for (uint32_t above = caller; above && !node; above = tree->nodes.items[above].parent) {
		if (tree->nodes.items[above].function == function)
			node = above;
	}
	return node ? node : luge_tree_add(tree, caller, function);
}

static int note_callers(luge_call_path *callers, const struct open_call *open, uint32_t depth)
{
	if (LUGE_TRY_RESERVE(callers, depth) < 0)
		return -ENOMEM;
	callers->count = depth;
	for (uint32_t i = 0; i < depth; i++)
		callers->items[i] = (open - depth)[i].function;
	return 0;
}

static int begin_slow_call(struct gathering *gathering, uint32_t breakdown,
			   const struct luge_item *item)
{
	struct open_slow_call call = {breakdown, item->enter.stack, item->depth,
				      item->enter.is_shared ? NULL : gathering->turn.thread};

	return LUGE_APPEND(&gathering->slow_calls, call);
}

static void end_slow_call(struct gathering *gathering, uint32_t breakdown)
{
	struct open_slow_call *calls = gathering->slow_calls.items;

	for (size_t i = gathering->slow_calls.count; i--;) {
		if (calls[i].breakdown == breakdown)
			calls[i] = calls[--gathering->slow_calls.count];
	}
}

/* A fork does not leave the calls that it has inherited, so only a later depth shows their end. */
static void end_slow_calls_from(struct gathering *gathering, uint32_t depth)
{
	struct open_slow_call *calls = gathering->slow_calls.items;

	for (size_t i = gathering->slow_calls.count; i--;) {
		if (calls[i].thread == gathering->turn.thread && !calls[i].stack &&
		    calls[i].depth >= depth)
			calls[i] = calls[--gathering->slow_calls.count];
	}
}

/* A call on a thread's own stack also has the marks of the handlers and coroutines that it runs. */
static int note_mark(struct gathering *gathering, const struct luge_item *item)
{
	int error = 0;

	end_slow_calls_from(gathering, item->depth);
	for (size_t i = 0; i < gathering->slow_calls.count && !error; i++) {
		const struct open_slow_call *call = &gathering->slow_calls.items[i];

		if ((!call->thread || call->thread == gathering->turn.thread) &&
		    (!call->stack || call->stack == item->annotation->stack))
			error = luge_notes_add_mark(&gathering->breakdowns[call->breakdown].notes,
						    item->at_ns, item->annotation);
	}
	return error;
}

static int note_callee(struct gathering *gathering, const struct open_call *open,
		       const struct luge_item *item)
{
	struct place place = open->places[LUGE_ROLE_SLOW];
	struct luge_breakdown *breakdown;

	if (!place.node || open->is_slow_call || !gathering->capture ||
	    !gathering->capture->string_count)
		return 0;
	breakdown = &gathering->breakdowns[place.breakdown];
	/* A call that a fork has left open is entered a second time, after the merge. */
	if (!item->enter.stack && item->position < breakdown->noted_until)
		return 0;
	breakdown->noted_until = item->position + 1;
	return luge_notes_add_callee(&breakdown->notes, item->at_ns, item->function,
				     gathering->capture);
}

static int enter_role(struct gathering *gathering, struct open_call *open,
		      const struct luge_item *item, enum luge_role role)
{
	struct place *place = &open->places[role];
	const struct luge_call_span *chosen = NULL;
	struct luge_breakdown *breakdown;

	*place = item->depth ? open[-1].places[role] : (struct place){0};
	if (!place->node && item->enter.is_wanted) {
		struct luge_call_span span =
			luge_call_span_of(&gathering->turn, item, open->nesting_above - 1);

		chosen = luge_call_set_find(&gathering->chosen[role], &span,
					    item->enter.is_inherited);
	}
	if (!place->node && !chosen)
		return 0;
	place->breakdown = chosen ? chosen->label : place->breakdown;
	breakdown = &gathering->breakdowns[place->breakdown];
	place->node = callee_of(&breakdown->tree, place->node, item->function);
	if (!place->node)
		return -ENOMEM;
	if (!chosen || role != LUGE_ROLE_SLOW)
		return 0;
	open->is_slow_call = true;
	if (begin_slow_call(gathering, place->breakdown, item) < 0)
		return -ENOMEM;
	return note_callers(&breakdown->callers, open, item->depth);
}

static int enter(struct gathering *gathering, struct open_call *open, const struct luge_item *item)
{
	int error;

	if (!item->enter.stack)
		end_slow_calls_from(gathering, item->depth);
	open->function = item->function;
	open->nesting_above = (item->depth ? open[-1].nesting_above : 0) + item->enter.is_wanted;
	open->is_slow_call = false;
	open->is_libcall = item->enter.is_libcall;
	gathering->innermost = open;
	error = enter_role(gathering, open, item, LUGE_ROLE_SLOW);
	error = error ? error : note_callee(gathering, open, item);
	return error ? error : enter_role(gathering, open, item, LUGE_ROLE_TYPICAL);
}

static int keep_capture(struct luge_breakdown *breakdown, const struct luge_capture *capture)
{
	if (!breakdown->capture)
		breakdown->capture = malloc(sizeof(*capture));
	if (!breakdown->capture)
		return -ENOMEM;
	*breakdown->capture = *capture;
	return 0;
}

static int add_call(struct gathering *gathering, struct place place, bool is_libcall,
		    const struct luge_item *item)
{
	struct luge_breakdown *breakdown = &gathering->breakdowns[place.breakdown];
	struct luge_tree_node *node = &breakdown->tree.nodes.items[place.node];

	node->calls++;
	node->self_ns += item->leave.self_ns;
	if (is_libcall)
		return luge_stalls_add_libcall(&breakdown->stalls, item, gathering->self_wait,
					       gathering->capture);
	if (luge_wait_ns(gathering->self_wait))
		return luge_stalls_add_waits(&breakdown->stalls, item->function,
					     gathering->self_wait);
	return 0;
}

static int leave(struct gathering *gathering, const struct open_call *open,
		 const struct luge_item *item)
{
	int error = 0;

	for (size_t role = 0; role < LUGE_ROLE_COUNT && !error; role++) {
		if (open->places[role].node)
			error = add_call(gathering, open->places[role], open->is_libcall, item);
	}
	gathering->self_wait = (struct luge_wait){0};
	gathering->innermost = item->depth ? open - 1 : NULL;
	if (open->is_slow_call)
		end_slow_call(gathering, open->places[LUGE_ROLE_SLOW].breakdown);
	if (error || !open->is_slow_call || !gathering->capture)
		return error;
	return keep_capture(&gathering->breakdowns[open->places[LUGE_ROLE_SLOW].breakdown],
			    gathering->capture);
}

static int offer_wait(struct gathering *gathering, const struct luge_item *item)
{
	const struct open_call *open = gathering->innermost;

	if (!open || open->is_libcall || !open->places[LUGE_ROLE_SLOW].node)
		return 0;
	return luge_stalls_offer_wait(
		&gathering->breakdowns[open->places[LUGE_ROLE_SLOW].breakdown].stalls,
		open->function, item);
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct gathering *gathering = gathering_of(analysis);
	int error = 0;

	for (size_t i = 0; i < batch.count && !error; i++) {
		const struct luge_item *item = &batch.items[i];

		if (LUGE_LIKELY(luge_item_is_call(item))) {
			struct open_call *open =
				luge_lanes_at(&gathering->open, item->lane, item->depth);

			if (!open)
				return -ENOMEM;
			error = item->kind == LUGE_ITEM_ENTER ? enter(gathering, open, item)
							      : leave(gathering, open, item);
		} else if (item->kind == LUGE_ITEM_WAITED) {
			gathering->self_wait = item->waited.self;
		} else if (item->kind == LUGE_ITEM_WAIT) {
			error = offer_wait(gathering, item);
		} else if (item->kind == LUGE_ITEM_ANNOTATION) {
			error = note_mark(gathering, item);
		} else if (luge_item_turns_to_thread(item)) {
			gathering->turn = *item;
			gathering->innermost = NULL;
		}
		gathering->capture = item->kind == LUGE_ITEM_CAPTURE ? item->capture : NULL;
	}
	return error;
}

static int init(struct luge_analysis *analysis, const struct luge_analysis *whole)
{
	struct gathering *fork = gathering_of(analysis);

	fork->chosen = gathering_of(whole)->chosen;
	fork->open.entry_bytes = sizeof(struct open_call);
	fork->breakdowns = calloc(gathering_of(whole)->count, sizeof(*fork->breakdowns));
	fork->count = fork->breakdowns ? gathering_of(whole)->count : 0;
	return fork->breakdowns ? 0 : -ENOMEM;
}

static int merge_breakdown(struct luge_breakdown *breakdown, struct luge_breakdown *more,
			   const uint32_t *functions)
{
	if (!breakdown->callers.items) {
		breakdown->callers = more->callers;
		more->callers.items = NULL;
		for (size_t i = 0; i < breakdown->callers.count; i++)
			breakdown->callers.items[i] = functions[breakdown->callers.items[i]];
	}
	breakdown->noted_until = LUGE_MAX(breakdown->noted_until, more->noted_until);
	if ((more->capture && keep_capture(breakdown, more->capture) < 0) ||
	    luge_notes_merge(&breakdown->notes, &more->notes, functions) < 0 ||
	    luge_stalls_merge(&breakdown->stalls, &more->stalls, functions) < 0)
		return -ENOMEM;
	return luge_tree_merge(&breakdown->tree, &more->tree, functions);
}

static int merge(struct luge_analysis *whole, struct luge_analysis *fork, const uint32_t *functions)
{
	int error = 0;

	for (size_t i = 0; i < gathering_of(fork)->count && !error; i++)
		error = merge_breakdown(&gathering_of(whole)->breakdowns[i],
					&gathering_of(fork)->breakdowns[i], functions);
	return error;
}

static void release(struct luge_analysis *analysis)
{
	struct gathering *fork = gathering_of(analysis);

	for (size_t i = 0; i < fork->count; i++)
		luge_breakdown_release(&fork->breakdowns[i]);
	free(fork->breakdowns);
	free(fork->slow_calls.items);
	luge_lanes_release(&fork->open);
}

static int by_start(const void *left, const void *right)
{
	return luge_call_spans_compare(left, right);
}

/* Stretches must not overlap, or a call would count twice. The spans come in order. */
static int cover(luge_stretches *stretches, struct luge_seeker *seeker,
		 const struct luge_call_span *span)
{
	struct luge_stretch *last =
		stretches->count ? &stretches->items[stretches->count - 1] : NULL;
	struct luge_stretch stretch = {.trace = span->trace,
				       .thread = span->thread,
				       .first_slot = span->first,
				       .end_slot = span->last + 1,
				       .from_ns = seeker->selection->from_ns};

	/* The thread's end decides how a call that is still open there ends. */
	if (stretch.end_slot + LUGE_BUFFER_MAX_SLOTS >= luge_thread_end_sequence(span->thread))
		stretch.end_slot = UINT64_MAX;
	if (!last || last->thread != span->thread ||
	    (span->first >= last->end_slot &&
	     luge_seeker_landing(seeker, &stretch) >= last->end_slot))
		return LUGE_APPEND(stretches, stretch);
	last->end_slot = LUGE_MAX(last->end_slot, stretch.end_slot);
	return 0;
}

static int cover_all(luge_stretches *stretches, const struct luge_reading *reading,
		     const struct luge_call_set *chosen)
{
	struct luge_seeker seeker = {.recording = reading->recording,
				     .selection = reading->selection};
	LUGE_ARRAY(struct luge_call_span) spans = {0};
	int error = 0;

	for (const struct luge_call_set *set = chosen; set < chosen + LUGE_ROLE_COUNT; set++) {
		for (size_t i = 0; i < set->spans.count && !error; i++)
			error = LUGE_APPEND(&spans, set->spans.items[i]);
	}
	if (spans.count)
		qsort(spans.items, spans.count, sizeof(*spans.items), by_start);
	for (size_t i = 0; i < spans.count && !error; i++)
		error = cover(stretches, &seeker, &spans.items[i]);
	free(spans.items);
	return luge_seeker_close(&seeker) < 0 ? -ENOMEM : error;
}

/*
 * Whether a checkpoint can have other open calls than the first read had there. It need not have
 * all the coroutines, and after a gap it has calls whose entries were lost.
 */
static bool checkpoints_may_differ(const struct luge_findings *findings)
{
	for (size_t i = 0; i < findings->threads.count; i++) {
		if (findings->threads.items[i].thread->lost_events)
			return true;
	}
	return findings->has_coroutines || findings->damage.count;
}

int luge_chosen_calls_read(const struct luge_reading *reading, const struct luge_query *wanted,
			   const struct luge_call_set chosen[LUGE_ROLE_COUNT],
			   struct luge_analysis *analysis)
{
	struct luge_query query = *wanted;
	bool reads_all = checkpoints_may_differ(&reading->findings);
	struct luge_reading again = luge_reading_like(reading);
	luge_stretches stretches = {0};
	int error = reads_all ? 0 : cover_all(&stretches, reading, chosen);

	query.has_enters = query.has_details = true;
	if (!error)
		error = luge_read(&again, &query, reads_all ? NULL : &stretches, analysis);
	luge_findings_release(&again.findings);
	free(stretches.items);
	return error;
}

int luge_breakdowns_read(struct luge_breakdown *breakdowns, size_t count,
			 const struct luge_reading *reading, const struct luge_query *wanted,
			 const struct luge_call_set chosen[LUGE_ROLE_COUNT])
{
	static const struct luge_analysis_ops ops = {add, sizeof(struct gathering), init, merge,
						     release};
	struct gathering gathering = {.analysis = {&ops},
				      .chosen = chosen,
				      .breakdowns = breakdowns,
				      .count = count,
				      .open.entry_bytes = sizeof(struct open_call)};
	int error = luge_chosen_calls_read(reading, wanted, chosen, &gathering.analysis);

	for (size_t i = 0; i < count && !error; i++)
		luge_tree_add_up(&breakdowns[i].tree);
	luge_lanes_release(&gathering.open);
	free(gathering.slow_calls.items);
	return error;
}

uint64_t luge_breakdown_total_ns(const struct luge_breakdown *breakdown)
{
	return breakdown->tree.nodes.count ? breakdown->tree.nodes.items->total_ns : 0;
}

uint64_t luge_breakdown_running_ns(const struct luge_breakdown *breakdown)
{
	uint64_t total_ns = luge_breakdown_total_ns(breakdown);

	return total_ns - LUGE_MIN(total_ns, luge_wait_ns(luge_stalls_wait(&breakdown->stalls)));
}

void luge_breakdown_release(struct luge_breakdown *breakdown)
{
	luge_tree_release(&breakdown->tree);
	luge_stalls_release(&breakdown->stalls);
	luge_notes_release(&breakdown->notes);
	free(breakdown->callers.items);
	free(breakdown->capture);
}
