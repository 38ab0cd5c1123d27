#include "lib/reader/walk.h"

#include "lib/reader/lanes.h"

struct walk {
	struct luge_analysis analysis;
	struct luge_visitor *visitor;
	struct luge_lanes calls;
	const struct luge_tracefile_thread *thread;
	const struct luge_capture *capture; /* of the next item */
	struct luge_waited waited;          /* of the call that is left next */
};

void luge_call_enter(struct luge_call *call, const struct luge_item *item)
{
	*call = (struct luge_call){
		.function = item->function,
		.depth = item->depth,
		.stack = item->enter.stack,
		.stack_kind = item->enter.stack_kind,
		.is_shared = item->enter.is_shared,
		.entered = item->entered,
		.position = item->position,
		.start_ns = item->at_ns,
	};
}

void luge_call_leave(struct luge_call *call, const struct luge_item *item)
{
	call->end = item->end;
	call->open_at_end = item->leave.open_at_end;
	call->end_ns = item->at_ns;
	call->duration_ns = item->leave.duration_ns;
	call->self_ns = item->leave.self_ns;
}

static int visit_call(struct walk *walk, const struct luge_item *item)
{
	struct luge_visitor *visitor = walk->visitor;
	struct luge_call *call = luge_lanes_at(&walk->calls, item->lane, item->depth);
	void (*visit)(struct luge_visitor *, struct luge_call *, struct luge_call *);

	if (!call)
		return -ENOMEM;
	if (item->kind == LUGE_ITEM_ENTER) {
		luge_call_enter(call, item);
		call->thread = walk->thread;
		visit = visitor->enter;
	} else {
		luge_call_leave(call, item);
		call->waited = walk->waited;
		walk->waited = (struct luge_waited){0};
		visit = visitor->leave;
	}
	call->capture = walk->capture;
	if (visit)
		visit(visitor, call, item->depth ? call - 1 : NULL);
	call->capture = walk->capture = NULL;
	return 0;
}

static void visit_thread(struct walk *walk, const struct luge_item *item)
{
	struct luge_visitor *visitor = walk->visitor;

	walk->thread = item->thread;
	if (item->kind == LUGE_ITEM_THREAD_BEGIN && visitor->thread_begin)
		visitor->thread_begin(visitor, item->trace, item->thread);
	else if (item->kind == LUGE_ITEM_THREAD_RESUME && visitor->thread_resume)
		visitor->thread_resume(visitor, item->thread);
}

static void visit_other(struct luge_visitor *visitor, const struct luge_item *item)
{
	if (item->kind == LUGE_ITEM_THREAD_END && visitor->thread_end)
		visitor->thread_end(visitor);
	else if (item->kind == LUGE_ITEM_PAUSE && visitor->pause)
		visitor->pause(visitor, item->at_ns, item->end_ns);
	else if (item->kind == LUGE_ITEM_WAIT && visitor->wait)
		visitor->wait(visitor, item->at_ns, item->wait);
	else if (item->kind == LUGE_ITEM_GAP && visitor->gap)
		visitor->gap(visitor, item->at_ns);
	else if (item->kind == LUGE_ITEM_OVERWRITTEN && visitor->overwritten)
		visitor->overwritten(visitor, item->at_ns);
	else if (item->kind == LUGE_ITEM_SWITCHED_OFF && visitor->switched_off)
		visitor->switched_off(visitor, item->at_ns, item->end_ns);
	else if (item->kind == LUGE_ITEM_ANNOTATION && visitor->annotation)
		visitor->annotation(visitor, item->at_ns, item->annotation);
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct walk *walk = LUGE_CONTAINER_OF(analysis, struct walk, analysis);
	int error = 0;

	for (size_t i = 0; i < batch.count && !error; i++) {
		const struct luge_item *item = &batch.items[i];

		if (luge_item_is_call(item))
			error = visit_call(walk, item);
		else if (item->kind == LUGE_ITEM_CAPTURE)
			walk->capture = item->capture;
		else if (item->kind == LUGE_ITEM_WAITED)
			walk->waited = item->waited;
		else if (luge_item_turns_to_thread(item))
			visit_thread(walk, item);
		else
			visit_other(walk->visitor, item);
	}
	return error;
}

int luge_walk(struct luge_reading *reading, const luge_stretches *stretches,
	      struct luge_visitor *visitor)
{
	static const struct luge_analysis_ops ops = {.add = add};
	const struct luge_query query = {.has_enters = true, .has_details = true};
	struct walk walk = {.analysis = {&ops},
			    .visitor = visitor,
			    .calls.entry_bytes = sizeof(struct luge_call)};
	int error = luge_read(reading, &query, stretches, &walk.analysis);

	luge_lanes_release(&walk.calls);
	return error;
}

enum luge_gap_doubt luge_call_gap_doubt(const struct luge_call *call,
					const struct luge_recording *recording,
					const struct luge_tracefile *trace)
{
	uint64_t origin_ns = luge_recording_start_of(recording, trace);

	if (!luge_call_is_sampled(call, recording, trace))
		return LUGE_CLEAR_OF_GAPS;
	return luge_sampling_gap_doubt(trace, call->start_ns - origin_ns, call->end_ns - origin_ns,
				       call->duration_ns);
}
