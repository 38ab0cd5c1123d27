#include "lib/analysis/sketching.h"

#include <stdlib.h>

#include "lib/analysis/breakdown.h"
#include "lib/reader/lanes.h"

struct open_call {
	struct luge_sketch *sketch; /* NULL if it is in none */
	uint32_t level;
	uint32_t stack;
	bool is_on_coroutine;
	uint32_t nesting_above; /* of the wanted calls that it makes */
	uint64_t start_ns;
	const struct luge_tracefile_thread *thread; /* that entered it */
};

struct sketcher {
	struct luge_analysis analysis;
	struct luge_sketch *sketches;
	const struct luge_call_set *chosen;         /* NULL if the one sketch is of a thread */
	const struct luge_tracefile_thread *thread; /* that one */
	uint64_t end_ns;                            /* of the selection */
	struct luge_item turn;                      /* that named the thread */
	const struct luge_capture *capture;         /* of the next item */
	struct luge_lanes open;
	/* The chosen calls that are open, the latest last. There are several only on other stacks.
	 */
	LUGE_ARRAY(struct open_call) roots;
};

static struct luge_sketch *sketch_begun_by(const struct sketcher *sketcher,
					   const struct luge_item *item, uint32_t nesting)
{
	const struct luge_call_span *chosen;
	struct luge_call_span span;

	if (!sketcher->chosen)
		return sketcher->turn.thread == sketcher->thread && !item->enter.stack
			       ? sketcher->sketches
			       : NULL;
	if (!item->enter.is_wanted)
		return NULL;
	span = luge_call_span_of(&sketcher->turn, item, nesting);
	chosen = luge_call_set_find(sketcher->chosen, &span, item->enter.is_inherited);
	return chosen ? &sketcher->sketches[chosen->label] : NULL;
}

static void enter(struct sketcher *sketcher, struct open_call *open, const struct luge_item *item)
{
	const struct open_call caller = item->depth ? open[-1] : (struct open_call){0};

	*open = (struct open_call){.sketch = caller.sketch,
				   .level = caller.sketch ? caller.level + 1 : 0,
				   .nesting_above = caller.nesting_above + item->enter.is_wanted,
				   .stack = item->enter.stack,
				   .is_on_coroutine =
					   item->enter.stack_kind == LUGE_STACK_COROUTINE,
				   .start_ns = item->at_ns,
				   .thread = sketcher->turn.thread};
	if (caller.sketch)
		return;
	open->sketch = sketch_begun_by(sketcher, item, caller.nesting_above);
	if (open->sketch)
		*LUGE_PUSH(&sketcher->roots) = *open;
}

static void forget_root(struct sketcher *sketcher, const struct luge_sketch *sketch)
{
	size_t count = sketcher->roots.count;

	sketcher->roots.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (sketcher->roots.items[i].sketch != sketch)
			sketcher->roots.items[sketcher->roots.count++] = sketcher->roots.items[i];
	}
}

static void leave(struct sketcher *sketcher, const struct open_call *open,
		  const struct luge_item *item)
{
	struct luge_bar call = {.start_ns = open->start_ns,
				.end_ns = LUGE_MAX(item->at_ns, open->start_ns),
				.duration_ns = item->leave.duration_ns,
				.calls = 1,
				.function = item->function,
				.level = open->level,
				.is_cut = !item->entered || !luge_end_is_whole(item->end) ||
					  item->end == LUGE_END_TAIL_OUT ||
					  item->at_ns >= sketcher->end_ns};

	luge_sketch_add_call(open->sketch, call, sketcher->capture);
	if (!open->level)
		forget_root(sketcher, open->sketch);
}

static void add_to_sketch(struct luge_sketch *sketch, const struct luge_item *item)
{
	struct luge_lull lull = {.start_ns = item->at_ns};

	if (item->kind == LUGE_ITEM_ANNOTATION) {
		luge_sketch_add_mark(sketch, item->at_ns, item->annotation);
		return;
	}
	if (item->kind == LUGE_ITEM_WAIT)
		lull.wait = item->wait;
	else
		lull.paused_ns = item->end_ns - item->at_ns;
	lull.end_ns = lull.start_ns + luge_wait_ns(lull.wait) + lull.paused_ns;
	luge_sketch_add_lull(sketch, lull);
}

/* A coroutine may be parked while its thread waits, so a call on one has only its stack's marks. */
static bool belongs_to(const struct open_call *root, const struct sketcher *sketcher,
		       const struct luge_item *item)
{
	if (root->thread != sketcher->turn.thread)
		return false;
	if (item->kind == LUGE_ITEM_ANNOTATION)
		return !root->stack || root->stack == item->annotation->stack;
	return !root->is_on_coroutine;
}

static void add_to_thread(struct sketcher *sketcher, const struct luge_item *item)
{
	if (!sketcher->chosen && sketcher->turn.thread == sketcher->thread)
		add_to_sketch(sketcher->sketches, item);
	for (size_t i = 0; sketcher->chosen && i < sketcher->roots.count; i++) {
		if (belongs_to(&sketcher->roots.items[i], sketcher, item))
			add_to_sketch(sketcher->roots.items[i].sketch, item);
	}
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct sketcher *sketcher = LUGE_CONTAINER_OF(analysis, struct sketcher, analysis);

	for (const struct luge_item *item = batch.items; item < batch.items + batch.count; item++) {
		if (luge_item_is_call(item)) {
			struct open_call *open =
				luge_lanes_at(&sketcher->open, item->lane, item->depth);

			if (!open)
				return -ENOMEM;
			if (item->kind == LUGE_ITEM_ENTER)
				enter(sketcher, open, item);
			else if (open->sketch)
				leave(sketcher, open, item);
		} else if (luge_item_turns_to_thread(item)) {
			sketcher->turn = *item;
		} else if (item->kind == LUGE_ITEM_WAIT || item->kind == LUGE_ITEM_PAUSE ||
			   item->kind == LUGE_ITEM_ANNOTATION) {
			add_to_thread(sketcher, item);
		}
		sketcher->capture = item->kind == LUGE_ITEM_CAPTURE ? item->capture : NULL;
	}
	return 0;
}

static struct sketcher sketcher_of(struct luge_sketch *sketches, uint64_t end_ns)
{
	static const struct luge_analysis_ops in_order = {.add = add};

	return (struct sketcher){.analysis = {&in_order},
				 .sketches = sketches,
				 .end_ns = end_ns,
				 .open.entry_bytes = sizeof(struct open_call)};
}

static void release(struct sketcher *sketcher)
{
	luge_lanes_release(&sketcher->open);
	free(sketcher->roots.items);
}

int luge_sketch_calls(struct luge_sketch *sketches, const struct luge_reading *reading,
		      const struct luge_query *wanted, const struct luge_call_set *chosen)
{
	struct sketcher sketcher = sketcher_of(sketches, reading->selection->to_ns);
	int error;

	sketcher.chosen = chosen;
	error = luge_chosen_calls_read(reading, wanted,
				       (const struct luge_call_set[LUGE_ROLE_COUNT]){*chosen},
				       &sketcher.analysis);
	release(&sketcher);
	return error;
}

static void keep_thread(luge_stretches *stretches, const struct luge_tracefile_thread *thread)
{
	size_t count = stretches->count;

	stretches->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (stretches->items[i].thread == thread)
			stretches->items[stretches->count++] = stretches->items[i];
	}
}

int luge_sketch_thread(struct luge_sketch *sketch, const struct luge_reading *reading,
		       const struct luge_tracefile_thread *thread, uint64_t start_ns,
		       uint64_t end_ns)
{
	const struct luge_query query = {.has_enters = true, .has_details = true};
	struct sketcher sketcher = sketcher_of(sketch, end_ns);
	struct luge_reading again = luge_reading_like(reading);
	struct luge_selection window;
	luge_stretches stretches = {0};
	int error;

	luge_selection_init(&window);
	window.from_ns = start_ns;
	window.to_ns = end_ns;
	window.has_libcalls = true;
	again.selection = &window;
	again.progress = NULL;
	sketcher.thread = thread;
	error = luge_stretches_of(reading->recording, &window, &stretches);
	keep_thread(&stretches, thread);
	if (!error && stretches.count)
		error = luge_read(&again, &query, &stretches, &sketcher.analysis);
	sketch->unmeasured_ns = again.findings.totals.unmeasured_ns;
	release(&sketcher);
	luge_findings_release(&again.findings);
	luge_selection_release(&window);
	free(stretches.items);
	return error;
}
