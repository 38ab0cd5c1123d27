#include "command/slowest/timelines.h"

#include <stdlib.h>

#include "command/slowest/explanation.h"
#include "lib/analysis/labels.h"
#include "lib/analysis/sketching.h"

enum {
	MAX_CALLS = 20,
	MAX_OTHER_THREADS = 4, /* of each call */
	/* Rather than have less detail than this, the page has fewer timelines. */
	MIN_BARS = 64,
};

/* Another thread, during a slow call. */
struct other_thread {
	const struct luge_tracefile_thread *thread;
	bool is_holder;
	struct luge_sketch sketch;
};

struct timeline {
	const struct luge_slow_call *slow;
	const struct luge_sampled_call *typical; /* or NULL */
	size_t typical_index;                    /* in `typicals` */
	struct other_thread others[MAX_OTHER_THREADS];
	size_t other_count;
};

struct timelines {
	struct luge_slowest_result *result;
	struct timeline items[MAX_CALLS];
	struct luge_sketch calls[MAX_CALLS]; /* by the same index */
	/* Each is at the index of the first call of its function. */
	struct luge_sketch typicals[MAX_CALLS];
	size_t count;
	/* While a document is built: the functions that it names, and their indexes there plus one.
	 */
	LUGE_ARRAY(uint32_t) named;
	uint32_t *numbers;
};

/* A typical call is a mean, so the sampled call that is nearest to it stands in. */
static const struct luge_sampled_call *typical_for(const struct luge_slowest_result *result,
						   const struct luge_slow_call *slow)
{
	const struct luge_candidates *candidates =
		&result->slowest.ranking.candidates.items[slow->call.function];
	uint64_t mean_ns = slow->typical->duration_ns, least_ns = UINT64_MAX;
	const struct luge_sampled_call *nearest = NULL;

	if (!slow->typical->calls || !luge_slowest_result_resolves(result, slow, mean_ns))
		return NULL;
	for (size_t i = 0; i < candidates->sample.count; i++) {
		const struct luge_sampled_call *call = &candidates->sample.items[i];
		uint64_t distance_ns =
			LUGE_MAX(call->duration_ns, mean_ns) - LUGE_MIN(call->duration_ns, mean_ns);

		if (distance_ns < least_ns) {
			least_ns = distance_ns;
			nearest = call;
		}
	}
	return nearest;
}

static void choose(struct luge_call_set *chosen, struct luge_call_span span, size_t label)
{
	span.label = (uint32_t)label;
	*LUGE_PUSH(&chosen->spans) = span;
}

static void choose_calls(struct timelines *timelines, struct luge_call_set *chosen)
{
	const struct luge_slowest *slowest = &timelines->result->slowest;

	for (size_t i = 0; i < timelines->count; i++) {
		const struct luge_slow_call *slow = &slowest->calls.items[i];
		struct timeline *timeline = &timelines->items[i];

		timeline->slow = slow;
		timeline->typical = typical_for(timelines->result, slow);
		choose(&chosen[LUGE_ROLE_SLOW], slow->span, i);
		while (timelines->items[timeline->typical_index].typical != timeline->typical)
			timeline->typical_index++;
		if (timeline->typical && timeline->typical_index == i)
			choose(&chosen[LUGE_ROLE_TYPICAL], timeline->typical->span, i);
	}
}

/* A call can be both slow and typical, so each role has a read of its own. */
static void sketch_calls(struct timelines *timelines, const struct luge_query *wanted)
{
	struct luge_sketch *const sketches[] = {
		[LUGE_ROLE_SLOW] = timelines->calls, [LUGE_ROLE_TYPICAL] = timelines->typicals};
	struct luge_call_set chosen[LUGE_ROLE_COUNT] = {0};

	choose_calls(timelines, chosen);
	for (size_t role = 0; role < LUGE_ROLE_COUNT; role++) {
		luge_check_memory(luge_call_set_seal(&chosen[role]));
		if (chosen[role].spans.count)
			luge_check_memory(luge_sketch_calls(sketches[role],
							    &timelines->result->session.reading,
							    wanted, &chosen[role]));
		luge_call_set_release(&chosen[role]);
	}
}

static void offer_thread(struct timeline *timeline, struct other_thread other)
{
	for (size_t i = 0; i < timeline->other_count; i++) {
		if (timeline->others[i].thread == other.thread)
			return;
	}
	if (other.thread && other.thread != timeline->slow->call.thread &&
	    timeline->other_count < MAX_OTHER_THREADS)
		timeline->others[timeline->other_count++] = other;
}

/* These are the threads that the explanation names, with the holders of locks first. */
static void sketch_other_threads(struct luge_slowest_result *result, struct timeline *timeline)
{
	const struct luge_call *call = &timeline->slow->call;
	luge_explanation explanation = luge_explain(result, timeline->slow);

	for (size_t r = 0; r < explanation.count; r++) {
		const struct luge_holders *holders = &explanation.items[r].holders;

		for (size_t i = 0; i < holders->count; i++)
			offer_thread(timeline,
				     (struct other_thread){.thread = holders->items[i].thread,
							   .is_holder = true});
	}
	for (size_t r = 0; r < explanation.count; r++) {
		for (size_t i = 0; i < luge_bystanders_shown(&explanation.items[r]); i++)
			offer_thread(timeline,
				     (struct other_thread){
					     .thread = explanation.items[r].bystanders[i].thread});
	}
	luge_explanation_release(&explanation);
	for (size_t i = 0; i < timeline->other_count; i++)
		luge_check_memory(luge_sketch_thread(
			&timeline->others[i].sketch, &result->session.reading,
			timeline->others[i].thread, call->start_ns, call->end_ns));
}

static void add_function_number(struct timelines *timelines, uint32_t function,
				struct luge_document *document)
{
	if (function == LUGE_NO_FUNCTION) {
		luge_document_text(document, NULL, NULL);
		return;
	}
	if (!timelines->numbers[function]) {
		*LUGE_PUSH(&timelines->named) = function;
		timelines->numbers[function] = (uint32_t)timelines->named.count;
	}
	luge_document_number(document, NULL, timelines->numbers[function] - 1);
}

static void add_values(struct timelines *timelines, const struct luge_tracefile *trace,
		       const struct luge_bar *bar, struct luge_document *document)
{
	struct luge_call call = {.function = bar->function, .capture = bar->capture};
	struct luge_values values =
		luge_values_of(&timelines->result->session.recording, trace, &call,
			       LUGE_VALUES_AT_ENTRY | LUGE_VALUES_AT_EXIT);
	char *texts[] = {luge_values_arguments_text(&values), luge_values_result_text(&values)};

	for (size_t i = 0; i < LUGE_COUNT_OF(texts); i++) {
		luge_page_text_field(document, NULL, texts[i]);
		free(texts[i]);
	}
	luge_values_release(&values);
}

/* timeline.js names the items of a bar. Times count from `zero_ns`, which keeps them short. */
static void add_bar(struct timelines *timelines, const struct luge_tracefile *trace,
		    const struct luge_bar *bar, uint64_t zero_ns, struct luge_document *document)
{
	luge_document_array(document, NULL);
	luge_document_number(document, NULL, bar->level);
	add_function_number(timelines, bar->function, document);
	luge_document_number(document, NULL, bar->start_ns - LUGE_MIN(bar->start_ns, zero_ns));
	luge_document_number(document, NULL, bar->end_ns - bar->start_ns);
	luge_document_number(document, NULL, bar->duration_ns);
	luge_document_number(document, NULL, bar->calls);
	luge_document_number(document, NULL, bar->is_cut);
	luge_document_number(document, NULL, bar->lacks_callees);
	if (bar->capture)
		add_values(timelines, trace, bar, document);
	luge_document_end(document);
}

static void add_lulls_and_marks(const struct luge_sketch *sketch, uint64_t zero_ns,
				struct luge_document *document)
{
	luge_document_array(document, "lulls");
	for (size_t i = 0; i < sketch->lulls.count; i++) {
		const struct luge_lull *lull = &sketch->lulls.items[i];

		LUGE_PAGE_TUPLE(document, lull->start_ns - LUGE_MIN(lull->start_ns, zero_ns),
				lull->end_ns - lull->start_ns, lull->wait.blocked_ns,
				lull->wait.runnable_ns, lull->paused_ns);
	}
	luge_document_end(document);
	luge_document_array(document, "marks");
	for (size_t i = 0; i < sketch->marks.count; i++) {
		const struct luge_sketch_mark *mark = &sketch->marks.items[i];

		luge_document_array(document, NULL);
		luge_document_number(document, NULL, mark->at_ns - LUGE_MIN(mark->at_ns, zero_ns));
		luge_page_text_field(document, NULL, mark->text);
		luge_document_end(document);
	}
	luge_document_end(document);
	luge_document_number(document, "marksLeftOut", sketch->marks_left_out);
}

/* What one thread's part of a timeline is drawn from. */
struct track {
	struct luge_sketch *sketch;
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread;
	uint64_t zero_ns;
};

static void add_track_fields(struct timelines *timelines, struct track track, size_t max_bars,
			     struct luge_document *document)
{
	luge_sketch_coarsen(track.sketch, max_bars);
	luge_document_number(document, "tid", track.thread->tid);
	luge_page_name_field(document, "thread", track.thread->name);
	luge_document_flag(document, "hasWaits", track.trace->has_waits);
	luge_document_number(
		document, "resolutionNs",
		track.trace->sample_period_ns ? timelines->result->session.resolution_ns : 0);
	luge_document_number(document, "unmeasuredNs", track.sketch->unmeasured_ns);
	luge_document_number(document, "grainNs", track.sketch->bar_grain_ns);
	luge_document_number_if(document, "cutAtLevel", track.sketch->is_too_deep,
				LUGE_SKETCH_MAX_LEVELS);
	luge_document_array(document, "bars");
	for (size_t i = 0; i < track.sketch->bars.count; i++)
		add_bar(timelines, track.trace, &track.sketch->bars.items[i], track.zero_ns,
			document);
	luge_document_end(document);
	add_lulls_and_marks(track.sketch, track.zero_ns, document);
}

static void add_other_thread(struct timelines *timelines, const struct luge_slow_call *slow,
			     struct other_thread *other, size_t max_bars,
			     struct luge_document *document)
{
	uint64_t zero_ns = slow->call.start_ns;

	luge_document_object(document, NULL);
	add_track_fields(timelines,
			 (struct track){&other->sketch, slow->trace, other->thread, zero_ns},
			 max_bars, document);
	luge_document_flag(document, "isHolder", other->is_holder);
	luge_document_end(document);
}

/* The typical call's own bar is the last to end. */
static void add_typical(struct timelines *timelines, size_t index, size_t max_bars,
			struct luge_document *document)
{
	const struct timeline *timeline = &timelines->items[index];
	struct luge_sketch *sketch = &timelines->typicals[index];

	if (!sketch->bars.count) {
		luge_document_text(document, NULL, NULL);
		return;
	}
	luge_document_object(document, NULL);
	add_track_fields(timelines,
			 (struct track){sketch, timeline->typical->span.trace,
					timeline->typical->span.thread,
					sketch->bars.items[sketch->bars.count - 1].start_ns},
			 max_bars, document);
	luge_document_end(document);
}

static void add_timeline(struct timelines *timelines, size_t index, size_t max_bars,
			 struct luge_document *document)
{
	struct timeline *timeline = &timelines->items[index];
	const struct luge_slow_call *slow = timeline->slow;

	luge_document_object(document, NULL);
	add_track_fields(timelines,
			 (struct track){&timelines->calls[index], slow->trace, slow->call.thread,
					slow->call.start_ns},
			 max_bars, document);
	luge_document_flag(document, "canBeParked", luge_slow_call_can_be_parked(slow));
	luge_document_number(document, "typical", timeline->typical_index);
	luge_document_array(document, "others");
	for (size_t i = 0; i < timeline->other_count; i++)
		add_other_thread(timelines, slow, &timeline->others[i], max_bars, document);
	luge_document_end(document);
	luge_document_end(document);
}

static void add_functions(const struct timelines *timelines, struct luge_document *document)
{
	luge_document_array(document, "functions");
	for (size_t i = 0; i < timelines->named.count; i++) {
		const struct luge_named_function *function =
			luge_slowest_result_function(timelines->result, timelines->named.items[i]);

		luge_document_array(document, NULL);
		luge_page_label_field(document, NULL, luge_function_label(function),
				      function->is_partial);
		luge_page_name_field(document, NULL, function->module);
		luge_document_flag(document, NULL, function->is_timed);
		luge_document_end(document);
	}
	luge_document_end(document);
}

static struct luge_document document_of(struct timelines *timelines, size_t count, size_t max_bars)
{
	struct luge_document document = {0};

	timelines->named.count = 0;
	timelines->numbers = luge_xcalloc(timelines->result->session.recording.functions.count,
					  sizeof(*timelines->numbers));
	luge_document_array(&document, "calls");
	for (size_t i = 0; i < count; i++)
		add_timeline(timelines, i, max_bars, &document);
	luge_document_end(&document);
	luge_document_array(&document, "typicals");
	for (size_t i = 0; i < count; i++)
		add_typical(timelines, i, max_bars, &document);
	luge_document_end(&document);
	add_functions(timelines, &document);
	free(timelines->numbers);
	return document;
}

static void release(struct timelines *timelines)
{
	for (size_t i = 0; i < timelines->count; i++) {
		luge_sketch_release(&timelines->calls[i]);
		luge_sketch_release(&timelines->typicals[i]);
		for (size_t other = 0; other < timelines->items[i].other_count; other++)
			luge_sketch_release(&timelines->items[i].others[other].sketch);
	}
	free(timelines->named.items);
}

void luge_timelines_add(struct luge_page *page, struct luge_slowest_result *result,
			const struct luge_query *wanted, size_t max_bytes)
{
	struct timelines timelines = {.result = result,
				      .count = LUGE_MIN(result->slowest.calls.count, MAX_CALLS)};
	size_t count = timelines.count, max_bars = LUGE_SKETCH_MAX_BARS;
	struct luge_document document;

	sketch_calls(&timelines, wanted);
	for (size_t i = 0; i < count; i++)
		sketch_other_threads(result, &timelines.items[i]);
	luge_labels_assign(&result->session.recording);
	do {
		document = document_of(&timelines, count, max_bars);
		if (max_bars > MIN_BARS)
			max_bars /= 2;
		else
			count /= 2;
	} while (!luge_page_try_part(page, "timelines", &document, max_bytes));
	release(&timelines);
}
