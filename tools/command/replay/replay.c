#include <stdio.h>
#include <stdlib.h>

#include "command/replay/outline.h"
#include "command/replay/spool.h"
#include "command/session.h"
#include "command/time_kind.h"
#include "lib/analysis/labels.h"
#include "lib/analysis/last_calls.h"
#include "lib/analysis/values.h"
#include "lib/render/terminal.h"
#include "lib/util/escape.h"
#include "lib/util/human.h"

enum {
	DEFERRED_ANNOTATIONS_MAX = 16384
};

struct deferred_annotation {
	uint64_t at_ns;
	uint32_t stack;
	enum luge_stack_kind stack_kind;
	char *text;
};

/* What is printed of one thread. */
struct listing {
	struct luge_outline outline;
	struct luge_spooled_text text; /* unless it goes straight to standard output */
	const struct luge_tracefile_thread *thread;
	bool has_heading;
	bool follows_another;         /* on the same stream */
	struct luge_last_start start; /* what is yet to be skipped */
	bool showing;
	LUGE_ARRAY(struct luge_call) open_calls;
	LUGE_ARRAY(struct deferred_annotation) annotations; /* a ring, once it is full */
	size_t annotations_deferred, annotations_printed;
};

struct replay {
	struct luge_visitor visitor;
	struct luge_session *session;
	bool folds;
	uint64_t last; /* 0 for all */
	struct luge_last_calls last_calls;

	/* Threads that take turns are printed in order, once all of them have ended. */
	const struct luge_tracefile *trace;
	LUGE_ARRAY(struct listing *) listings; /* as the trace has its threads; NULL if done */
	struct listing *listing;
	size_t unfinished_count;
	struct luge_spool spool;
	bool has_waiting;
	bool has_printed;
	bool has_lower_bounds;
};

static struct replay *replay_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct replay, visitor);
}

static struct listing *listing_of(struct luge_visitor *visitor)
{
	return replay_of(visitor)->listing;
}

static bool is_skipping(const struct listing *listing)
{
	return listing->start.position || listing->start.calls_to_skip;
}

/* Returns whether the call comes before the last ones. */
static bool skip(struct listing *listing, const struct luge_call *call)
{
	if (call->position < listing->start.position)
		return true;
	listing->start.position = 0;
	if (!listing->start.calls_to_skip)
		return false;
	listing->start.calls_to_skip--;
	return true;
}

static void begin_thread(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			 const struct luge_tracefile_thread *thread)
{
	struct replay *replay = replay_of(visitor);
	struct listing *listing = luge_xcalloc(1, sizeof(*listing));
	bool must_wait = replay->unfinished_count++;

	listing->outline = (struct luge_outline){
		.recording = &replay->session->recording,
		.trace = trace,
		.out = must_wait ? luge_spool_open(&replay->spool, &listing->text) : stdout,
		.folds = replay->folds};
	listing->thread = thread;
	listing->follows_another = !must_wait && replay->has_printed;
	if (replay->last)
		listing->start =
			replay->last_calls
				.starts[luge_last_calls_index(&replay->last_calls, thread)];
	replay->trace = trace;
	LUGE_RESERVE(&replay->listings, trace->threads.count);
	replay->listing = replay->listings.items[thread - trace->threads.items] = listing;
}

static void resume_thread(struct luge_visitor *visitor, const struct luge_tracefile_thread *thread)
{
	struct replay *replay = replay_of(visitor);

	replay->listing = replay->listings.items[thread - replay->trace->threads.items];
}

static void print_heading(struct listing *listing)
{
	if (listing->has_heading)
		return;
	listing->has_heading = true;
	fprintf(listing->outline.out, "%s%sThread %u \"", listing->follows_another ? "\n" : "",
		luge_style(LUGE_STYLE_BOLD), listing->thread->tid);
	luge_put_visible(listing->outline.out, listing->thread->name);
	fprintf(listing->outline.out, "\" of process %u (", listing->outline.trace->process.pid);
	luge_put_visible(listing->outline.out, luge_base_name(listing->outline.trace->executable));
	fprintf(listing->outline.out, ")\n%12s %9s  Call%s\n", "Start", "Duration",
		luge_style(LUGE_STYLE_PLAIN));
}

/* A line between the calls. `text` is untrusted. */
static void print_remark(struct listing *listing, uint64_t at_ns, enum luge_style style,
			 const char *remark, const char *text)
{
	if (is_skipping(listing))
		return;
	print_heading(listing);
	luge_outline_flush(&listing->outline);
	fprintf(listing->outline.out, "%10.3fms %9s  %s-- %s", (double)at_ns / 1e6, "",
		luge_style(style), remark);
	luge_put_visible(listing->outline.out, text);
	fprintf(listing->outline.out, "%s\n", luge_style(LUGE_STYLE_PLAIN));
	listing->outline.lines_printed++;
}

static void print_first_annotation(struct listing *listing)
{
	struct deferred_annotation *annotation =
		&listing->annotations
			 .items[listing->annotations_printed++ % DEFERRED_ANNOTATIONS_MAX];

	if (!is_skipping(listing)) {
		print_heading(listing);
		luge_outline_move(&listing->outline, annotation->stack, annotation->stack_kind);
	}
	print_remark(listing, annotation->at_ns, LUGE_STYLE_BOLD, annotation->text, "");
	free(annotation->text);
}

static void print_annotations_before(struct listing *listing, uint64_t ns)
{
	while (listing->annotations_printed < listing->annotations_deferred &&
	       listing->annotations.items[listing->annotations_printed % DEFERRED_ANNOTATIONS_MAX]
			       .at_ns < ns)
		print_first_annotation(listing);
}

static void enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct listing *listing = listing_of(visitor);

	print_heading(listing);
	print_annotations_before(listing, call->start_ns);
	if (skip(listing, call))
		return;
	listing->showing = true;
	if (parent && parent->thread != call->thread)
		luge_outline_name_caller(&listing->outline, parent);
	luge_outline_enter(&listing->outline, call);
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct listing *listing = listing_of(visitor);

	(void)parent;
	print_annotations_before(listing, call->end_ns + 1);
	if (replay_of(visitor)->last && call->open_at_end)
		*LUGE_PUSH(&listing->open_calls) = *call;
	/*
	 * A call that began before the last N and is still open gets no closing line: the listing
	 * of the open stack shows it.
	 */
	if (listing->showing && (call->user || !call->open_at_end))
		luge_outline_leave(&listing->outline, call);
}

static void interrupt(struct listing *listing, uint64_t at_ns, enum luge_style style,
		      const char *remark, const char *text)
{
	print_annotations_before(listing, UINT64_MAX);
	print_remark(listing, at_ns, style, remark, text);
}

static void gap(struct luge_visitor *visitor, uint64_t at_ns)
{
	interrupt(listing_of(visitor), at_ns, LUGE_STYLE_RED, "events are missing here", "");
}

static void overwritten(struct luge_visitor *visitor, uint64_t at_ns)
{
	interrupt(listing_of(visitor), at_ns, LUGE_STYLE_YELLOW,
		  "the ring overwrote the calls from here to the next file", "");
}

static void switched_off(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns)
{
	interrupt(listing_of(visitor), start_ns, LUGE_STYLE_YELLOW, "recording was off for ",
		  luge_human_duration(end_ns - start_ns).text);
}

/* Visible text, to free. */
static char *describe_annotation(const struct luge_annotation *annotation)
{
	const char *quote = annotation->kind == LUGE_ANNOTATION_MARK ? "" : "\"";
	const char *flaw = luge_annotation_flaw(annotation);
	char *payload = luge_annotation_text(annotation);
	char type[24] = "", size[64] = "";
	char *text;

	if (annotation->kind == LUGE_ANNOTATION_TYPED_EVENT)
		snprintf(type, sizeof(type), " %llu", (unsigned long long)annotation->type);
	if (flaw)
		snprintf(size, sizeof(size), " (%s: %u of %u bytes)", flaw, annotation->bytes,
			 annotation->given_bytes);
	text = luge_xasprintf("%s%s%s: %s%s%s", luge_annotation_kind_name(annotation->kind), type,
			      size, quote, payload, quote);
	free(payload);
	return text;
}

/*
 * With a minimum duration, a call is announced late, and so can arrive after the annotations inside
 * it.
 */
static void defer_annotation(struct luge_visitor *visitor, uint64_t at_ns,
			     const struct luge_annotation *annotation)
{
	struct listing *listing = listing_of(visitor);

	if (listing->annotations_deferred - listing->annotations_printed ==
	    DEFERRED_ANNOTATIONS_MAX)
		print_first_annotation(listing);
	LUGE_RESERVE(&listing->annotations,
		     listing->annotations_deferred % DEFERRED_ANNOTATIONS_MAX + 1);
	listing->annotations.items[listing->annotations_deferred++ % DEFERRED_ANNOTATIONS_MAX] =
		(struct deferred_annotation){at_ns, annotation->stack, annotation->stack_kind,
					     describe_annotation(annotation)};
	if (!replay_of(visitor)->session->selection.min_ns &&
	    !listing->outline.trace->call_filter.min_ns)
		print_first_annotation(listing);
}

static void print_open_calls(const struct listing *listing)
{
	size_t columns = luge_terminal_columns();
	size_t number = 0;

	if (!listing->open_calls.count)
		fputs("No call was open at the end.\n", listing->outline.out);
	for (size_t i = 0; i < listing->open_calls.count; i++, number++) {
		const struct luge_call *call = &listing->open_calls.items[i];
		char *name = luge_fit_name(
			luge_function_label(
				&listing->outline.recording->functions.items[call->function]),
			columns - LUGE_MIN(columns, 20));

		if (!i || call->stack != call[-1].stack || call->is_shared != call[-1].is_shared) {
			fprintf(listing->outline.out, "Open %s stack, innermost first:\n",
				luge_stack_kind_name(call->stack_kind));
			number = 0;
		}
		fprintf(listing->outline.out, "  #%-4zu %9s  %s\n", number,
			luge_outline_duration(&listing->outline, call).text, name);
		free(name);
	}
}

static void print_waiting(struct replay *replay)
{
	for (size_t i = 0; i < replay->trace->threads.count; i++) {
		struct listing *listing = replay->listings.items[i];

		if (!listing)
			continue;
		if (listing->has_heading && replay->has_printed)
			putchar('\n');
		replay->has_printed |= listing->has_heading;
		luge_spool_print(&listing->text, stdout);
		free(listing);
		replay->listings.items[i] = NULL;
	}
	luge_spool_release(&replay->spool);
	replay->has_waiting = false;
}

static void end_thread(struct luge_visitor *visitor)
{
	struct replay *replay = replay_of(visitor);
	struct listing *listing = replay->listing;

	print_annotations_before(listing, UINT64_MAX);
	luge_outline_flush(&listing->outline);
	replay->has_lower_bounds |= listing->outline.has_lower_bounds;
	if (replay->last && listing->has_heading)
		print_open_calls(listing);
	luge_outline_release(&listing->outline);
	free(listing->open_calls.items);
	free(listing->annotations.items);
	if (listing->outline.out == stdout) {
		replay->has_printed |= listing->has_heading;
		replay->listings.items[listing->thread - replay->trace->threads.items] = NULL;
		free(listing);
	} else {
		fclose(listing->outline.out);
		replay->has_waiting = true;
	}
	if (!--replay->unfinished_count && replay->has_waiting)
		print_waiting(replay);
}

static void match_unread(struct luge_session *session, const luge_stretches *stretches)
{
	const struct luge_tracefile *matched = NULL;

	for (size_t i = 0; i < stretches->count; i++) {
		if (!stretches->items[i].first_slot || stretches->items[i].trace == matched)
			continue;
		matched = stretches->items[i].trace;
		luge_session_match_unread(session, matched);
	}
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct replay replay = {0};
	bool unfolded = false;
	const struct luge_flag flags[] = {
		{"last", 0, "N", "show each thread's last N calls, and its open stack",
		 luge_flag_count, &replay.last},
		{"no-fold", 0, NULL, "print every one of a run of like calls", luge_flag_switch,
		 &unfolded},
		{0},
	};
	struct luge_session session;

	luge_session_load(&session, luge_session_parse(&session, command, argc, argv, flags));
	session.selection.has_libcalls = true;
	luge_session_require(&session, LUGE_DATA_CALLS, "luge replay");
	replay.session = &session;
	replay.folds = !unfolded;
	if (replay.last) {
		luge_reading_check(
			&session.reading,
			luge_last_calls_find(&replay.last_calls, &session.reading, replay.last));
		luge_labels_assign(&session.recording);
	} else {
		luge_check_memory(luge_labels_assign_ahead(&session.reading));
	}
	replay.visitor = (struct luge_visitor){.thread_begin = begin_thread,
					       .thread_resume = resume_thread,
					       .enter = enter,
					       .leave = leave,
					       .gap = gap,
					       .overwritten = overwritten,
					       .switched_off = switched_off,
					       .annotation = defer_annotation,
					       .thread_end = end_thread};
	luge_reading_check(&session.reading,
			   luge_walk(&session.reading,
				     replay.last ? &replay.last_calls.stretches : NULL,
				     &replay.visitor));
	printf("\nDurations leave out %s that the agent paused threads for.\n",
	       luge_human_duration(luge_session_totals(&session)->indexed_paused_ns).text);
	if (replay.has_lower_bounds)
		puts(LUGE_LOWER_BOUND_LEGEND);
	if (session.recording.sampling.period_ns)
		puts("A - is a duration that samples cannot resolve; record with --timed FUNCTION for it.\n"
		     "A " LUGE_ROUGH_MARK
		     " marks one that a late sample or a gap in the samples may have made.");
	luge_session_print(&session, &(struct luge_document){0}, LUGE_FORMAT_TEXT);
	match_unread(&session, &replay.last_calls.stretches);
	luge_last_calls_release(&replay.last_calls);
	free((void *)replay.listings.items);
	luge_session_finish(&session);
	return 0;
}

const struct luge_command luge_replay_command = {
	.name = "replay",
	.summary = "show the calls in order, indented",
	.operands = "[TRACE...]",
	.description =
		"Prints each thread's calls in order. Marks, events, and any recorded arguments, results\n"
		"and callers are shown with them. A run of like calls is printed once, as \"NAME xN\", with\n"
		"their durations summed. A call that did not simply return is marked tail, unwound, open\n"
		"or cut. Library calls are shown too, and so is a call's own waiting if it is notable.\n" LUGE_TRACE_HELP,
	.run = run,
};
