#include <stdio.h>
#include <stdlib.h>

#include "cli/reading.h"
#include "report/outline.h"
#include "ui/escape.h"
#include "ui/human.h"
#include "ui/terminal.h"

enum {
	HELD_NOTES_MAX = 16384
};

struct held_note {
	uint64_t at_ns;
	uint32_t stack;
	enum luge_stack_kind stack_kind;
	char *text;
};

struct replay {
	struct luge_visitor visitor;
	struct luge_outline outline;
	const struct luge_selection *selection;
	uint64_t last;                    /* 0 for all */
	LUGE_ARRAY(uint64_t) call_counts; /* of each thread, from a first walk */
	size_t threads_begun;

	const struct luge_trace *trace;
	const struct luge_trace_thread *thread;
	bool has_heading;
	uint64_t calls_to_skip;
	bool showing;
	LUGE_ARRAY(struct luge_call) open_calls;
	struct held_note *notes; /* a ring */
	size_t notes_held, notes_printed;
};

static struct replay *replay_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct replay, visitor);
}

static void count_thread(struct luge_visitor *visitor, const struct luge_trace *trace,
			 const struct luge_trace_thread *thread)
{
	(void)trace;
	(void)thread;
	*LUGE_PUSH(&replay_of(visitor)->call_counts) = 0;
}

static void count_call(struct luge_visitor *visitor, struct luge_call *call,
		       struct luge_call *parent)
{
	struct replay *replay = replay_of(visitor);

	(void)call;
	(void)parent;
	replay->call_counts.items[replay->call_counts.count - 1]++;
}

static void begin_thread(struct luge_visitor *visitor, const struct luge_trace *trace,
			 const struct luge_trace_thread *thread)
{
	struct replay *replay = replay_of(visitor);
	uint64_t calls = replay->last ? replay->call_counts.items[replay->threads_begun++] : 0;

	replay->trace = replay->outline.trace = trace;
	replay->thread = thread;
	replay->has_heading = false;
	replay->calls_to_skip = calls - LUGE_MIN(calls, replay->last);
	replay->showing = false;
	replay->outline.stack = 0;
}

static void print_heading(struct replay *replay)
{
	if (replay->has_heading)
		return;
	replay->has_heading = true;
	printf("%s%sThread %u \"", replay->outline.lines_printed ? "\n" : "",
	       luge_style(LUGE_STYLE_BOLD), replay->thread->tid);
	luge_put_visible(stdout, replay->thread->name);
	printf("\" of process %u (", replay->trace->process.pid);
	luge_put_visible(stdout, luge_base_name(replay->trace->executable));
	printf(")\n%12s %9s  Call%s\n", "Start", "Duration", luge_style(LUGE_STYLE_PLAIN));
}

/* A line between the calls. `text` is untrusted. */
static void print_remark(struct replay *replay, uint64_t at_ns, enum luge_style style,
			 const char *remark, const char *text)
{
	if (replay->calls_to_skip)
		return;
	print_heading(replay);
	luge_outline_flush(&replay->outline);
	printf("%10.3fms %9s  %s-- %s", (double)at_ns / 1e6, "", luge_style(style), remark);
	luge_put_visible(stdout, text);
	puts(luge_style(LUGE_STYLE_PLAIN));
	replay->outline.lines_printed++;
}

static void print_first_note(struct replay *replay)
{
	struct held_note *note = &replay->notes[replay->notes_printed++ % HELD_NOTES_MAX];

	if (!replay->calls_to_skip) {
		print_heading(replay);
		luge_outline_move(&replay->outline, note->stack, note->stack_kind);
	}
	print_remark(replay, note->at_ns, LUGE_STYLE_BOLD, note->text, "");
	free(note->text);
}

static void print_notes_before(struct replay *replay, uint64_t ns)
{
	while (replay->notes_printed < replay->notes_held &&
	       replay->notes[replay->notes_printed % HELD_NOTES_MAX].at_ns < ns)
		print_first_note(replay);
}

static void enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct replay *replay = replay_of(visitor);

	(void)parent;
	print_heading(replay);
	print_notes_before(replay, call->start_ns);
	if (replay->calls_to_skip) {
		replay->calls_to_skip--;
		return;
	}
	replay->showing = true;
	luge_outline_enter(&replay->outline, call);
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct replay *replay = replay_of(visitor);

	(void)parent;
	print_notes_before(replay, call->end_ns + 1);
	if (replay->last && call->open_at_end)
		*LUGE_PUSH(&replay->open_calls) = *call;
	/* The open stack stands for the closing lines of calls that began before the last N. */
	if (replay->showing && (call->user || !call->open_at_end))
		luge_outline_leave(&replay->outline, call);
}

static void interrupt(struct replay *replay, uint64_t at_ns, enum luge_style style,
		      const char *remark, const char *text)
{
	print_notes_before(replay, UINT64_MAX);
	print_remark(replay, at_ns, style, remark, text);
}

static void gap(struct luge_visitor *visitor, uint64_t at_ns)
{
	interrupt(replay_of(visitor), at_ns, LUGE_STYLE_RED, "events are missing here", "");
}

static void overwritten(struct luge_visitor *visitor, uint64_t at_ns)
{
	interrupt(replay_of(visitor), at_ns, LUGE_STYLE_YELLOW,
		  "the ring overwrote the calls from here to the next file", "");
}

static void switched_off(struct luge_visitor *visitor, uint64_t start_ns, uint64_t end_ns)
{
	interrupt(replay_of(visitor), start_ns, LUGE_STYLE_YELLOW, "recording was off for ",
		  luge_human_duration(end_ns - start_ns).text);
}

/* Visible text, to free. */
static char *describe_note(const struct luge_note *note)
{
	const char *quote = note->kind == LUGE_NOTE_MARK ? "" : "\"";
	const char *flaw = luge_note_flaw(note);
	char *payload = luge_note_text(note);
	char type[24] = "", size[64] = "";
	char *text;

	if (note->kind == LUGE_NOTE_TYPED_EVENT)
		snprintf(type, sizeof(type), " %llu", (unsigned long long)note->type);
	if (flaw)
		snprintf(size, sizeof(size), " (%s: %u of %u bytes)", flaw, note->bytes,
			 note->given_bytes);
	text = luge_print("%s%s%s: %s%s%s", luge_note_kind_name(note->kind), type, size, quote,
			  payload, quote);
	free(payload);
	return text;
}

/* With a least time, a call is announced late, and so can come after the notes inside it. */
static void hold_note(struct luge_visitor *visitor, uint64_t at_ns, const struct luge_note *note)
{
	struct replay *replay = replay_of(visitor);

	if (replay->notes_held - replay->notes_printed == HELD_NOTES_MAX)
		print_first_note(replay);
	replay->notes[replay->notes_held++ % HELD_NOTES_MAX] =
		(struct held_note){at_ns, note->stack, note->stack_kind, describe_note(note)};
	if (!replay->selection->min_ns && !replay->trace->sieve.min_ns)
		print_first_note(replay);
}

static void print_open_calls(const struct replay *replay)
{
	size_t columns = luge_terminal_columns();
	size_t number = 0;

	if (!replay->open_calls.count)
		puts("No call was open at the end.");
	for (size_t i = 0; i < replay->open_calls.count; i++, number++) {
		const struct luge_call *call = &replay->open_calls.items[i];
		char *name = luge_fit_name(
			replay->outline.recording->functions.items[call->function].name,
			columns - LUGE_MIN(columns, 20));

		if (!i || call->stack != call[-1].stack) {
			printf("Open %s stack, innermost first:\n",
			       luge_stack_kind_name(call->stack_kind));
			number = 0;
		}
		printf("  #%-4zu %9s  %s\n", number, luge_human_duration(call->duration_ns).text,
		       name);
		free(name);
	}
}

static void end_thread(struct luge_visitor *visitor)
{
	struct replay *replay = replay_of(visitor);

	print_notes_before(replay, UINT64_MAX);
	luge_outline_flush(&replay->outline);
	if (replay->last && replay->has_heading)
		print_open_calls(replay);
	replay->open_calls.count = 0;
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
	struct luge_reading reading;

	luge_reading_load(&reading, luge_reading_parse(&reading, command, argc, argv, flags));
	luge_reading_require(&reading, LUGE_DETAIL_CALLS, "luge replay");
	replay.outline = (struct luge_outline){.recording = &reading.recording, .folds = !unfolded};
	replay.selection = &reading.selection;
	replay.notes = luge_new(HELD_NOTES_MAX, sizeof(*replay.notes));
	reading.prints_text = true;
	if (replay.last) {
		replay.visitor =
			(struct luge_visitor){.thread_begin = count_thread, .enter = count_call};
		luge_reading_walk(&reading, &replay.visitor);
	}
	replay.visitor = (struct luge_visitor){.thread_begin = begin_thread,
					       .enter = enter,
					       .leave = leave,
					       .gap = gap,
					       .overwritten = overwritten,
					       .switched_off = switched_off,
					       .note = hold_note,
					       .thread_end = end_thread};
	luge_reading_walk(&reading, &replay.visitor);
	printf("\nDurations leave out %s that the agent paused threads for.\n",
	       luge_human_duration(reading.totals.paused_ns).text);
	luge_outline_release(&replay.outline);
	free(replay.call_counts.items);
	free(replay.open_calls.items);
	free(replay.notes);
	luge_reading_finish(&reading);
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
		"or cut.\n" LUGE_TRACE_HELP,
	.run = run,
};
