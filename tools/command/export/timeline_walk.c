#include "command/export/timeline_walk.h"

#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/export/lock_links.h"
#include "command/export/thread_state.h"
#include "command/export/tracks.h"
#include "lib/analysis/labels.h"
#include "lib/util/human.h"

struct stack_track {
	struct luge_track track;
	enum luge_stack_kind kind;
	const struct luge_tracefile_thread *thread;
};

struct thread_tracks {
	struct stack_track own;
	/* A call can be announced after a pause inside it, so the two cannot share a track. */
	struct luge_track agent;
	/* An off period is announced with its end, and pauses can still fall inside it. */
	struct luge_track off;
	struct luge_track state;
	struct luge_state_tracker tracker;
	bool has_calls;                   /* so far */
	struct luge_lock_link_range held; /* that are yet to be shown */
};

/* Labels, processes and tracks are numbered on first use, so that none of them is empty. */
struct track_layout {
	struct luge_visitor visitor;
	struct luge_timeline *timeline;
	struct luge_recording *recording;
	struct luge_fields fields; /* of the event that is being made */
	struct luge_tracks tracks;
	struct luge_lock_links links;
	uint64_t min_ns; /* of a call or a state that is shown */

	LUGE_ARRAY(struct luge_label) labels; /* by function */
	LUGE_ARRAY(char *) tagged_names;
	struct luge_label pause_label, gap_label, overwritten_label, off_label, held_label;
	struct luge_label state_labels[LUGE_THREAD_STATE_COUNT];
	uint32_t label_count;
	struct luge_map module_numbers; /* by the hash of the name */

	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread;
	LUGE_ARRAY(struct thread_tracks) threads; /* as the trace has them */
	LUGE_ARRAY(struct stack_track) stacks;    /* the other stacks of those threads */
	struct luge_map stack_numbers;            /* by thread and stack: an index there, plus 1 */
	LUGE_ARRAY(uint32_t) shared_numbers;      /* by shared stack: that of its outermost call */

	uint64_t call_count;
	bool warned_of_depth;
};

static struct track_layout *layout_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct track_layout, visitor);
}

static size_t thread_index(const struct track_layout *layout)
{
	return (size_t)(layout->thread - layout->trace->threads.items);
}

static struct thread_tracks *current_tracks(const struct track_layout *layout)
{
	return &layout->threads.items[thread_index(layout)];
}

/* A coroutine's calls stay on one track: that of the thread that entered its outermost call. */
static struct stack_track *find_track(struct track_layout *layout, const struct luge_call *call)
{
	uint32_t *number;

	if (!call->stack)
		return &current_tracks(layout)->own;
	if (call->is_shared && call->depth)
		return &layout->stacks.items[layout->shared_numbers.items[call->stack] - 1];
	number = luge_check_alloc(luge_map_insert(
		&layout->stack_numbers,
		(uint64_t)(2 * thread_index(layout) + call->is_shared) << 32 | call->stack));
	if (!*number) {
		*LUGE_PUSH(&layout->stacks) = (struct stack_track){0};
		*number = (uint32_t)layout->stacks.count;
	}
	if (call->is_shared) {
		LUGE_RESERVE(&layout->shared_numbers, (size_t)call->stack + 1);
		layout->shared_numbers.items[call->stack] = *number;
	}
	return &layout->stacks.items[*number - 1];
}

static const struct stack_track *track_of(struct track_layout *layout, const struct luge_call *call)
{
	struct stack_track *stack = find_track(layout, call);

	/* After a gap, an id can come back as another kind of stack. */
	if (!stack->track.number || (!call->depth && stack->kind != call->stack_kind)) {
		char *role = luge_xasprintf("%s stack %u", luge_stack_kind_name(call->stack_kind),
					    call->stack);

		stack->track =
			luge_tracks_add(&layout->tracks, layout->thread, call->stack ? role : NULL);
		stack->kind = call->stack_kind;
		stack->thread = call->thread;
		free(role);
	}
	return stack;
}

static void number_label(struct track_layout *layout, struct luge_label *label)
{
	uint32_t *module_number = luge_check_alloc(luge_map_insert(
		&layout->module_numbers, luge_hash_bytes(0, label->module, strlen(label->module))));

	if (!*module_number)
		*module_number = (uint32_t)layout->module_numbers.count;
	label->module_number = *module_number;
	label->number = ++layout->label_count;
}

static const struct luge_label *label_of(struct track_layout *layout, uint32_t function)
{
	struct luge_label *label;

	LUGE_RESERVE(&layout->labels, (size_t)function + 1);
	label = &layout->labels.items[function];
	if (!label->number) {
		const struct luge_named_function *named =
			&layout->recording->functions.items[function];

		label->name = luge_function_label(named);
		/* Viewers count slices by name. */
		if (named->is_partial && !layout->timeline->calls_only)
			label->name = *LUGE_PUSH(&layout->tagged_names) =
				luge_xasprintf("%s" LUGE_PARTIAL_TAG, luge_function_label(named));
		label->module = named->module;
		label->function = function;
		number_label(layout, label);
	}
	return label;
}

/* Warns as soon as a limit is passed, since the rest of a large export can take a while. */
static void check_limits(struct track_layout *layout, const struct luge_call *call)
{
	const struct luge_timeline *timeline = layout->timeline;

	if (layout->call_count++ == timeline->max_calls)
		luge_say(
			"warning: over %s calls may be too many for %s; keep fewer with --min-time, "
			"or a window with --from and --to",
			luge_human_count(timeline->max_calls).text, timeline->viewer);
	if (call->depth >= timeline->max_depth && !layout->warned_of_depth) {
		luge_say("warning: calls nest too deep for %s; keep fewer with --max-depth %u or "
			 "--min-time",
			 timeline->viewer, timeline->max_depth);
		layout->warned_of_depth = true;
	}
}

static void emit(struct track_layout *layout, struct luge_timeline_event event)
{
	event.fields = &layout->fields;
	event.ns += layout->timeline->origin_ns;
	layout->timeline->event(layout->timeline, &event);
	luge_fields_release(&layout->fields);
}

/* A slice of luge's own. The first event has the layout's fields. */
static void emit_slice(struct track_layout *layout, struct luge_label *label,
		       struct luge_timeline_event first, uint64_t end_ns)
{
	if (!label->number)
		number_label(layout, label);
	first.phase = LUGE_TIMELINE_BEGIN;
	first.label = label;
	emit(layout, first);
	emit(layout, (struct luge_timeline_event){.phase = LUGE_TIMELINE_END,
						  .track = first.track,
						  .label = label,
						  .ns = end_ns});
}

static const struct luge_track *own_track(struct track_layout *layout)
{
	const struct luge_call outermost = {.stack_kind = LUGE_STACK_THREAD,
					    .thread = layout->thread};
	const struct stack_track *own = &current_tracks(layout)->own;

	return &(own->track.number ? own : track_of(layout, &outermost))->track;
}

/* Each is a slice of no length, inside the call that the holder was in. */
static void show_held_locks_before(struct track_layout *layout, uint64_t ns)
{
	struct luge_lock_link_range *held = &current_tracks(layout)->held;

	for (; held->next != held->end && held->next->at_ns < ns; held->next++) {
		struct luge_timeline_event event = {.track = own_track(layout),
						    .ns = held->next->at_ns,
						    .flow = held->next->id,
						    .ends_flow = true};

		luge_fields_add_number(&layout->fields, "waiter", held->next->waiter_tid);
		emit_slice(layout, &layout->held_label, event, event.ns);
	}
}

/* A state that is too short to show leaves a blank, since another in its place would be untrue. */
static void show_states(struct track_layout *layout, struct luge_state_spans spans)
{
	struct thread_tracks *tracks = current_tracks(layout);

	if (layout->timeline->calls_only || !layout->trace->has_waits || !tracks->has_calls)
		return;
	for (const struct luge_state_span *span = spans.items; span < spans.items + spans.count;
	     span++) {
		if (span->end_ns - span->start_ns < layout->min_ns)
			continue;
		if (!tracks->state.number)
			tracks->state = luge_tracks_add(&layout->tracks, layout->thread, "state");
		emit_slice(
			layout, &layout->state_labels[span->state],
			(struct luge_timeline_event){.track = &tracks->state, .ns = span->start_ns},
			span->end_ns);
	}
}

static void lose_state(struct track_layout *layout)
{
	show_states(layout, luge_state_tracker_lose(&current_tracks(layout)->tracker));
}

static void emit_call(struct track_layout *layout, const struct luge_call *call,
		      struct luge_timeline_event event)
{
	const struct stack_track *stack = track_of(layout, call);

	if (!call->stack)
		show_held_locks_before(layout, event.ns);
	event.track = &stack->track;
	event.label = label_of(layout, call->function);
	event.capture = call->capture;
	if (event.end != LUGE_END_RETURN)
		luge_fields_add_text(&layout->fields, "end", luge_end_name(event.end));
	if (event.phase == LUGE_TIMELINE_END && call->thread != stack->thread) {
		char *tid = luge_xasprintf("%u", call->thread->tid);

		luge_fields_add_text(&layout->fields, "tid", tid);
		free(tid);
	}
	if (call->capture && !layout->timeline->calls_only) {
		struct luge_values values =
			luge_values_of(layout->recording, layout->trace, call,
				       event.phase == LUGE_TIMELINE_BEGIN ? LUGE_VALUES_AT_ENTRY
									  : LUGE_VALUES_AT_EXIT);

		luge_fields_add_values(&layout->fields, &values);
		luge_values_release(&values);
	}
	emit(layout, event);
}

static void emit_agent(struct track_layout *layout, struct luge_label *label,
		       enum luge_timeline_phase phase, uint64_t ns)
{
	bool is_off = label == &layout->off_label;
	struct thread_tracks *tracks = current_tracks(layout);
	struct luge_track *track = is_off ? &tracks->off : &tracks->agent;
	const struct luge_timeline_event event = {
		.phase = phase, .track = track, .label = label, .ns = ns};

	if (layout->timeline->calls_only)
		return;
	if (!track->number)
		*track = luge_tracks_add(&layout->tracks, layout->thread,
					 is_off ? "recording" : "luge");
	if (!label->number)
		number_label(layout, label);
	emit(layout, event);
}

static void begin_thread(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			 const struct luge_tracefile_thread *thread)
{
	struct track_layout *layout = layout_of(visitor);

	luge_tracks_turn_to(&layout->tracks, trace);
	if (trace != layout->trace) {
		layout->stacks.count = 0;
		luge_map_release(&layout->stack_numbers);
	}
	layout->trace = trace;
	layout->thread = thread;
	LUGE_RESERVE(&layout->threads, trace->threads.count);
	*current_tracks(layout) =
		(struct thread_tracks){.held = luge_lock_links_to(&layout->links, trace, thread)};
}

static void end_thread(struct luge_visitor *visitor)
{
	show_held_locks_before(layout_of(visitor), UINT64_MAX);
	lose_state(layout_of(visitor));
}

static void resume_thread(struct luge_visitor *visitor, const struct luge_tracefile_thread *thread)
{
	layout_of(visitor)->thread = thread;
}

static void enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct track_layout *layout = layout_of(visitor);
	uint64_t flow =
		luge_lock_links_enter(&layout->links, layout->recording, layout->trace, call);

	(void)parent;
	check_limits(layout, call);
	current_tracks(layout)->has_calls = true;
	if (call->entered)
		luge_state_tracker_see(&current_tracks(layout)->tracker, call->start_ns);
	emit_call(layout, call,
		  (struct luge_timeline_event){
			  .phase = LUGE_TIMELINE_BEGIN, .ns = call->start_ns, .flow = flow});
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct track_layout *layout = layout_of(visitor);

	(void)parent;
	if (luge_end_is_whole(call->end) && call->thread == layout->thread)
		luge_state_tracker_see(&current_tracks(layout)->tracker, call->end_ns);
	emit_call(layout, call,
		  (struct luge_timeline_event){
			  .phase = LUGE_TIMELINE_END, .ns = call->end_ns, .end = call->end});
}

static void show_pause(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns)
{
	struct track_layout *layout = layout_of(visitor);

	emit_agent(layout, &layout->pause_label, LUGE_TIMELINE_BEGIN, start_ns);
	emit_agent(layout, &layout->pause_label, LUGE_TIMELINE_END, end_ns);
}

static void show_wait(struct luge_visitor *visitor, uint64_t start_ns, struct luge_wait wait)
{
	struct track_layout *layout = layout_of(visitor);

	show_states(layout,
		    luge_state_tracker_wait(&current_tracks(layout)->tracker, start_ns, wait));
}

static void show_gap(struct luge_visitor *visitor, uint64_t at_ns)
{
	struct track_layout *layout = layout_of(visitor);

	lose_state(layout);
	emit_agent(layout, &layout->gap_label, LUGE_TIMELINE_INSTANT, at_ns);
}

static void show_overwritten(struct luge_visitor *visitor, uint64_t at_ns)
{
	struct track_layout *layout = layout_of(visitor);

	lose_state(layout);
	emit_agent(layout, &layout->overwritten_label, LUGE_TIMELINE_INSTANT, at_ns);
}

static void show_off_period(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns)
{
	struct track_layout *layout = layout_of(visitor);

	lose_state(layout);
	emit_agent(layout, &layout->off_label, LUGE_TIMELINE_BEGIN, start_ns);
	emit_agent(layout, &layout->off_label, LUGE_TIMELINE_END, end_ns);
}

/*
 * Annotations have their own category, so that a program's text cannot pass for one of luge's
 * labels.
 */
static void show_annotation(struct luge_visitor *visitor, uint64_t at_ns,
			    const struct luge_annotation *annotation)
{
	struct luge_label label = {.module = luge_annotation_kind_name(annotation->kind),
				   .function = LUGE_NO_FUNCTION};
	struct track_layout *layout = layout_of(visitor);
	char *text;

	if (layout->timeline->calls_only)
		return;
	text = luge_annotation_text(annotation);
	if (annotation->kind == LUGE_ANNOTATION_MARK)
		label.name = annotation->payload;
	else
		label.name = annotation->bytes ? text : "[no payload]";
	luge_fields_add_annotation(&layout->fields, annotation);
	emit_agent(layout, &label, LUGE_TIMELINE_INSTANT, at_ns);
	free(text);
}

static struct luge_label own_label(const char *category, const char *name)
{
	return (struct luge_label){.name = name, .module = category, .function = LUGE_NO_FUNCTION};
}

void luge_timeline_walk(struct luge_timeline *timeline, struct luge_session *session)
{
	struct track_layout layout = {
		.visitor = {.thread_begin = begin_thread,
			    .thread_resume = resume_thread,
			    .thread_end = end_thread,
			    .enter = enter,
			    .leave = leave,
			    .pause = show_pause,
			    .wait = show_wait,
			    .gap = show_gap,
			    .overwritten = show_overwritten,
			    .switched_off = show_off_period,
			    .annotation = show_annotation},
		.timeline = timeline,
		.recording = &session->recording,
		.min_ns = session->selection.min_ns,
		.pause_label = own_label("luge", "[luge pause]"),
		.gap_label = own_label("luge", "[events missing]"),
		.overwritten_label = own_label("luge", "[calls overwritten]"),
		.off_label = own_label("luge", "[recording off]"),
		.held_label = own_label("luge", "[lock held]"),
		.state_labels = {[LUGE_THREAD_RUNNING] = own_label("state", "running"),
				 [LUGE_THREAD_RUNNABLE] = own_label("state", "runnable"),
				 [LUGE_THREAD_BLOCKED] = own_label("state", "blocked")},
		.module_numbers.allocator = &luge_libc_allocator,
		.stack_numbers.allocator = &luge_libc_allocator,
	};

	luge_tracks_init(&layout.tracks, timeline, &session->recording);
	if (!timeline->calls_only)
		luge_lock_links_find(&layout.links, session);
	luge_check_memory(luge_labels_assign_ahead(&session->reading));
	luge_session_walk(session, &layout.visitor);
	if (!layout.call_count)
		luge_say("warning: the export has no calls; luge info shows what the trace holds");
	for (size_t i = 0; i < layout.tagged_names.count; i++)
		free(layout.tagged_names.items[i]);
	free((void *)layout.tagged_names.items);
	free(layout.labels.items);
	free(layout.threads.items);
	free(layout.stacks.items);
	free(layout.shared_numbers.items);
	luge_map_release(&layout.stack_numbers);
	luge_map_release(&layout.module_numbers);
	luge_lock_links_release(&layout.links);
	luge_tracks_release(&layout.tracks);
}
