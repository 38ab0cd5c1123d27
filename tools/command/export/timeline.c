#include "command/export/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/sampling.h"
#include "lib/util/human.h"

enum {
	FIRST_SPARE_ID = 1 << 22 /* Linux's PID_MAX_LIMIT */
};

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
};

/* Labels, processes and tracks are numbered on first use, so that none of them is empty. */
struct track_layout {
	struct luge_visitor visitor;
	struct luge_timeline *timeline;
	struct luge_recording *recording;
	struct luge_fields fields; /* of the event that is being made */
	bool has_many_hosts;

	LUGE_ARRAY(struct luge_label) labels; /* by function */
	LUGE_ARRAY(char *) tagged_names;
	struct luge_label pause_label, gap_label, overwritten_label, off_label;
	uint32_t label_count;
	struct luge_map module_numbers; /* by the hash of the name */

	struct luge_map taken_ids;
	uint32_t spare_id_count;
	uint32_t track_count;

	const struct luge_tracefile *trace;
	uint32_t pid; /* 0 until it is announced */
	bool has_main_track;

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

static uint32_t spare_id(struct track_layout *layout)
{
	return FIRST_SPARE_ID + layout->spare_id_count++;
}

static uint32_t claim_id(struct track_layout *layout, uint32_t id)
{
	uint32_t *claims = luge_check_alloc(luge_map_insert(&layout->taken_ids, id));

	return (*claims)++ || !id || id >= FIRST_SPARE_ID ? spare_id(layout) : id;
}

static void announce_process(struct track_layout *layout)
{
	const struct luge_tracefile *trace = layout->trace;
	const char *program = luge_base_name(trace->executable);
	char *name;

	layout->pid = claim_id(layout, trace->process.pid);
	layout->has_main_track = false;
	if (layout->has_many_hosts || layout->pid != trace->process.pid)
		name = luge_xasprintf("%s (pid %u on %s)", program, trace->process.pid,
				      trace->host);
	else
		name = luge_xstrdup(program);
	if (trace->sample_period_ns) {
		char *plain = name, *sampled = luge_sampling_text(&layout->recording->sampling);

		name = luge_xasprintf("%s [%s]", plain, sampled);
		free(sampled);
		free(plain);
	}
	if (layout->timeline->process)
		layout->timeline->process(layout->timeline, layout->pid, name);
	free(name);
}

static uint32_t claim_thread_id(struct track_layout *layout)
{
	if (layout->thread->tid != layout->trace->process.pid || layout->has_main_track)
		return claim_id(layout, layout->thread->tid);
	layout->has_main_track = true;
	return layout->pid;
}

/* `role` is NULL for the thread's own stack. */
static struct luge_track announce_track(struct track_layout *layout, const char *role)
{
	const struct luge_tracefile_thread *thread = layout->thread;
	struct luge_track track = {.number = ++layout->track_count};
	char *name;

	if (!layout->pid)
		announce_process(layout);
	track.pid = layout->pid;
	track.tid = role ? spare_id(layout) : claim_thread_id(layout);
	if (track.tid == thread->tid && !role)
		name = luge_xstrdup(thread->name);
	else
		name = luge_xasprintf("%s (tid %u)%s%s", thread->name, thread->tid,
				      role ? ": " : "", role ? role : "");
	if (layout->timeline->track)
		layout->timeline->track(layout->timeline, &track, name);
	free(name);
	return track;
}

static size_t thread_index(const struct track_layout *layout)
{
	return (size_t)(layout->thread - layout->trace->threads.items);
}

/* A coroutine's calls stay on one track: that of the thread that entered its outermost call. */
static struct stack_track *find_track(struct track_layout *layout, const struct luge_call *call)
{
	uint32_t *number;

	if (!call->stack)
		return &layout->threads.items[thread_index(layout)].own;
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

		stack->track = announce_track(layout, call->stack ? role : NULL);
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

		label->name = named->name;
		/* Viewers count slices by name. */
		if (named->is_partial && !layout->timeline->calls_only)
			label->name = *LUGE_PUSH(&layout->tagged_names) =
				luge_xasprintf("%s" LUGE_PARTIAL_TAG, named->name);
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
	layout->timeline->event(layout->timeline, &event);
	luge_fields_release(&layout->fields);
}

static void emit_call(struct track_layout *layout, const struct luge_call *call,
		      struct luge_timeline_event event)
{
	const struct stack_track *stack = track_of(layout, call);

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
	struct thread_tracks *tracks = &layout->threads.items[thread_index(layout)];
	struct luge_track *track = is_off ? &tracks->off : &tracks->agent;
	const struct luge_timeline_event event = {
		.phase = phase, .track = track, .label = label, .ns = ns};

	if (layout->timeline->calls_only)
		return;
	if (!track->number)
		*track = announce_track(layout, is_off ? "recording" : "luge");
	if (!label->number)
		number_label(layout, label);
	emit(layout, event);
}

static void begin_thread(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			 const struct luge_tracefile_thread *thread)
{
	struct track_layout *layout = layout_of(visitor);

	if (trace != layout->trace &&
	    !(layout->trace && luge_tracefiles_overlap(trace, layout->trace)))
		layout->pid = 0;
	if (trace != layout->trace) {
		layout->stacks.count = 0;
		luge_map_release(&layout->stack_numbers);
	}
	layout->trace = trace;
	layout->thread = thread;
	LUGE_RESERVE(&layout->threads, trace->threads.count);
	layout->threads.items[thread_index(layout)] = (struct thread_tracks){0};
}

static void resume_thread(struct luge_visitor *visitor, const struct luge_tracefile_thread *thread)
{
	layout_of(visitor)->thread = thread;
}

static void enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)parent;
	check_limits(layout_of(visitor), call);
	emit_call(layout_of(visitor), call,
		  (struct luge_timeline_event){.phase = LUGE_TIMELINE_BEGIN, .ns = call->start_ns});
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)parent;
	emit_call(layout_of(visitor), call,
		  (struct luge_timeline_event){
			  .phase = LUGE_TIMELINE_END, .ns = call->end_ns, .end = call->end});
}

static void show_pause(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns)
{
	struct track_layout *layout = layout_of(visitor);

	emit_agent(layout, &layout->pause_label, LUGE_TIMELINE_BEGIN, start_ns);
	emit_agent(layout, &layout->pause_label, LUGE_TIMELINE_END, end_ns);
}

static void show_gap(struct luge_visitor *visitor, uint64_t at_ns)
{
	struct track_layout *layout = layout_of(visitor);

	emit_agent(layout, &layout->gap_label, LUGE_TIMELINE_INSTANT, at_ns);
}

static void show_overwritten(struct luge_visitor *visitor, uint64_t at_ns)
{
	struct track_layout *layout = layout_of(visitor);

	emit_agent(layout, &layout->overwritten_label, LUGE_TIMELINE_INSTANT, at_ns);
}

static void show_off_period(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns)
{
	struct track_layout *layout = layout_of(visitor);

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

static bool has_many_hosts(const struct luge_recording *recording)
{
	for (size_t i = 1; i < recording->traces.count; i++) {
		if (strcmp(recording->traces.items[i].host, recording->traces.items[0].host))
			return true;
	}
	return false;
}

static struct luge_label agent_label(const char *name)
{
	return (struct luge_label){.name = name, .module = "luge", .function = LUGE_NO_FUNCTION};
}

void luge_timeline_walk(struct luge_timeline *timeline, struct luge_session *session)
{
	struct track_layout layout = {
		.visitor = {.thread_begin = begin_thread,
			    .thread_resume = resume_thread,
			    .enter = enter,
			    .leave = leave,
			    .pause = show_pause,
			    .gap = show_gap,
			    .overwritten = show_overwritten,
			    .switched_off = show_off_period,
			    .annotation = show_annotation},
		.timeline = timeline,
		.recording = &session->recording,
		.has_many_hosts = has_many_hosts(&session->recording),
		.pause_label = agent_label("[luge pause]"),
		.gap_label = agent_label("[events missing]"),
		.overwritten_label = agent_label("[calls overwritten]"),
		.off_label = agent_label("[recording off]"),
		.module_numbers.allocator = &luge_libc_allocator,
		.stack_numbers.allocator = &luge_libc_allocator,
		.taken_ids.allocator = &luge_libc_allocator,
	};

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
	luge_map_release(&layout.taken_ids);
}
