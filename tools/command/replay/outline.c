#include "command/replay/outline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/analysis/values.h"
#include "lib/render/table.h"
#include "lib/render/terminal.h"
#include "lib/util/composer.h"
#include "lib/util/escape.h"
#include "lib/util/human.h"
#include "names/names.h"

enum {
	/* A call with more lines than this is printed as it comes, and never folded. */
	PENDING_MAX = 16384,
	/* Deeper calls show their depth instead, or 100,000 frames would print gigabytes. */
	INDENT_MAX_DEPTH = 40,
	TIME_COLUMNS = 24,
	SUFFIX_COLUMNS = 12,
	/* A call's own waiting is shown if it is this long, and this much of its duration. */
	NOTABLE_WAIT_NS = 100000,
	NOTABLE_WAIT_PERCENT = 10,
};

/* It is the whole duration or nothing. A call that is too short to show cannot have had a gap. */
static uint64_t doubtful_ns_of(const struct luge_outline *outline, const struct luge_call *call)
{
	return call->duration_ns >= luge_sampling_resolution_ns(&outline->recording->sampling) &&
			       luge_call_gap_doubt(call, outline->recording, outline->trace)
		       ? call->duration_ns
		       : 0;
}

static struct luge_figure duration_of(const struct luge_outline *outline,
				      const struct luge_call *call, uint64_t doubtful_ns)
{
	struct luge_figure figure = luge_human_duration(call->duration_ns), marked;

	if (luge_call_is_sampled(call, outline->recording, outline->trace) &&
	    call->duration_ns < luge_sampling_resolution_ns(&outline->recording->sampling))
		return (struct luge_figure){"-"};
	snprintf(marked.text, sizeof(marked.text), "%s%s%.29s",
		 call->end == LUGE_END_TAIL_OUT ? LUGE_LOWER_BOUND_MARK : "",
		 doubtful_ns > call->duration_ns / 2 ? LUGE_ROUGH_MARK : "", figure.text);
	return marked;
}

struct luge_figure luge_outline_duration(const struct luge_outline *outline,
					 const struct luge_call *call)
{
	return duration_of(outline, call, doubtful_ns_of(outline, call));
}

static void print_times(struct luge_outline *outline, const struct luge_outline_line *line)
{
	const struct luge_call *call = &line->call;
	struct luge_figure duration = {""};
	char start[32] = "";

	if (line->kind != LUGE_LINE_OPENING)
		duration = duration_of(outline, call, line->doubtful_ns);
	outline->has_lower_bounds |= duration.text[0] == LUGE_LOWER_BOUND_MARK[0];
	if (line->kind != LUGE_LINE_CLOSING)
		snprintf(start, sizeof(start), "%.3fms", (double)call->start_ns / 1e6);
	fprintf(outline->out, "%s%12s%s %9s  ", luge_style(LUGE_STYLE_DIM), start,
		luge_style(LUGE_STYLE_PLAIN), duration.text);
}

static void print_wait(const struct luge_outline *outline, const struct luge_call *call,
		       const char *state, uint64_t ns)
{
	if (ns >= LUGE_MAX(NOTABLE_WAIT_NS, call->duration_ns / 100 * NOTABLE_WAIT_PERCENT))
		fprintf(outline->out, " %s[%s %s]%s", luge_style(LUGE_STYLE_DIM), state,
			luge_human_duration(ns).text, luge_style(LUGE_STYLE_PLAIN));
}

static size_t indent_of(const struct luge_call *call)
{
	return 2 * (size_t)LUGE_MIN(call->depth, INDENT_MAX_DEPTH);
}

/* Arguments stand in place of the parameters that a C++ name has. */
static char *fit_name(const struct luge_outline *outline, const struct luge_outline_line *line)
{
	const struct luge_named_function *function =
		&outline->recording->functions.items[line->call.function];
	size_t used = TIME_COLUMNS + indent_of(&line->call) + SUFFIX_COLUMNS;
	struct luge_bytes bare = {.allocator = &luge_libc_allocator};
	const char *qualifiers = luge_function_label(function) + strlen(function->name);
	char *label =
		luge_xasprintf("%s%s",
			       line->arguments && *line->arguments
				       ? luge_name_of(function->symbol, LUGE_NAME_SHORT, &bare).text
				       : function->name,
			       qualifiers);
	char *name = luge_fit_name(label, outline->columns - LUGE_MIN(outline->columns, used));

	free(label);
	luge_bytes_release(&bare);
	return name;
}

static void print_line(struct luge_outline *outline, const struct luge_outline_line *line)
{
	const struct luge_call *call = &line->call;
	char *name = fit_name(outline, line);

	print_times(outline, line);
	fprintf(outline->out, "%*s", (int)indent_of(call), "");
	if (call->depth > INDENT_MAX_DEPTH)
		fprintf(outline->out, "(depth %u) ", call->depth);
	if (line->kind == LUGE_LINE_CLOSING)
		fprintf(outline->out, "} %s%s%s", luge_style(LUGE_STYLE_DIM), name,
			luge_style(LUGE_STYLE_PLAIN));
	else
		fputs(name, outline->out);
	if (line->arguments)
		fputs(line->arguments, outline->out);
	if (line->result && *line->result)
		fprintf(outline->out, " = %s", line->result);
	if (line->repeats > 1)
		fprintf(outline->out, " x%s", luge_human_count(line->repeats).text);
	if (line->kind == LUGE_LINE_OPENING)
		fputs(" {", outline->out);
	else if (call->end != LUGE_END_RETURN)
		fprintf(outline->out, " %s[%s]%s", luge_style(LUGE_STYLE_YELLOW),
			luge_end_name(call->end), luge_style(LUGE_STYLE_PLAIN));
	print_wait(outline, call, "blocked", call->waited.self.blocked_ns);
	print_wait(outline, call, "runnable", call->waited.self.runnable_ns);
	fputc('\n', outline->out);
	if (line->callers && *line->callers)
		fprintf(outline->out, "%s%s%s", luge_style(LUGE_STYLE_DIM), line->callers,
			luge_style(LUGE_STYLE_PLAIN));
	free(name);
}

static void drop_lines(struct luge_outline *outline, size_t count)
{
	while (count--) {
		struct luge_outline_line *line = &outline->pending.items[--outline->pending.count];

		free(line->arguments);
		free(line->result);
		free(line->callers);
	}
}

void luge_outline_flush(struct luge_outline *outline)
{
	if (!outline->columns)
		outline->columns = luge_terminal_columns();
	for (size_t i = 0; i < outline->pending.count; i++)
		print_line(outline, &outline->pending.items[i]);
	outline->lines_printed += outline->pending.count;
	drop_lines(outline, outline->pending.count);
}

void luge_outline_move(struct luge_outline *outline, uint32_t stack, enum luge_stack_kind kind)
{
	if (stack == outline->stack &&
	    (kind == LUGE_STACK_SIGNAL) == (outline->stack_kind == LUGE_STACK_SIGNAL)) {
		if (outline->pending.count >= PENDING_MAX)
			luge_outline_flush(outline);
		return;
	}
	luge_outline_flush(outline);
	outline->stack = stack;
	outline->stack_kind = kind;
	outline->named_caller.thread = NULL;
	fprintf(outline->out, "%*s%s-- on %s stack %u%s\n", TIME_COLUMNS, "",
		luge_style(LUGE_STYLE_DIM), luge_stack_kind_name(kind), stack,
		luge_style(LUGE_STYLE_PLAIN));
}

void luge_outline_name_caller(struct luge_outline *outline, const struct luge_call *caller)
{
	const struct luge_call *named = &outline->named_caller;

	luge_outline_move(outline, caller->stack, caller->stack_kind);
	if (named->thread && named->thread == caller->thread && named->depth == caller->depth &&
	    named->start_ns == caller->start_ns)
		return;
	luge_outline_flush(outline);
	outline->named_caller = *caller;
	fprintf(outline->out, "%*s%s-- inside ", (int)(TIME_COLUMNS + indent_of(caller)), "",
		luge_style(LUGE_STYLE_DIM));
	luge_put_visible(
		outline->out,
		luge_function_label(&outline->recording->functions.items[caller->function]));
	fprintf(outline->out, ", which thread %u entered%s\n", caller->thread->tid,
		luge_style(LUGE_STYLE_PLAIN));
}

static char *list_callers(const struct luge_values *values, size_t indent)
{
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);

	for (size_t i = 0; i < values->callers.count; i++) {
		fprintf(out, "%*s  -- from ", (int)(TIME_COLUMNS + indent), "");
		luge_put_visible(out, values->callers.items[i]);
		fputc('\n', out);
	}
	return luge_composer_close(&composer);
}

static void describe(const struct luge_outline *outline, struct luge_outline_line *line,
		     enum luge_value_parts part)
{
	struct luge_values values =
		luge_values_of(outline->recording, outline->trace, &line->call, part);

	if (part == LUGE_VALUES_AT_EXIT) {
		line->result = luge_values_result_text(&values);
	} else {
		line->arguments = luge_values_arguments_text(&values);
		line->callers = list_callers(&values, indent_of(&line->call));
	}
	luge_values_release(&values);
}

void luge_outline_enter(struct luge_outline *outline, struct luge_call *call)
{
	struct luge_outline_line line = {.call = *call, .repeats = 1, .kind = LUGE_LINE_OPENING};

	luge_outline_move(outline, call->stack, call->stack_kind);
	if (call->capture)
		describe(outline, &line, LUGE_VALUES_AT_ENTRY);
	*LUGE_PUSH(&outline->pending) = line;
	call->user =
		outline->lines_printed + outline->pending.count; /* its line's number, from 1 */
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return luge_hash(hash ^ hash >> 29 ^ value, 64) + 1;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	return text ? mix(hash, luge_hash_bytes(0, text, strlen(text))) : hash;
}

/* `last` is the call's last line, and its children's lines come just before it. */
static uint64_t shape_of(const struct luge_outline_line *last)
{
	uint64_t shape = mix(mix(0, last->call.function), last->call.end);
	const struct luge_outline_line *first = last - (last->span - 1);

	shape = mix_text(mix_text(mix_text(shape, first->arguments), first->callers), last->result);
	for (size_t back = 1; back + 1 < last->span; back += (last - back)->span)
		shape = mix(mix(shape, (last - back)->shape), (last - back)->repeats);
	return shape;
}

/*
 * Folds the last pending call into the one before it, if they are alike. A call with no entry is
 * never folded: it can be the rest of a call that was cut.
 */
static void fold(struct luge_outline *outline)
{
	struct luge_outline_line *last = &outline->pending.items[outline->pending.count - 1];
	size_t span = last->span;
	struct luge_outline_line *earlier;

	last->shape = shape_of(last);
	if (outline->pending.count < 2 * span)
		return;
	earlier = last - span;
	if (earlier->span != span || earlier->shape != last->shape ||
	    earlier->call.depth != last->call.depth || !earlier->call.entered ||
	    !last->call.entered)
		return;
	for (size_t back = 0; back < span; back++) {
		(earlier - back)->call.duration_ns += (last - back)->call.duration_ns;
		luge_waited_add(&(earlier - back)->call.waited, &(last - back)->call.waited);
		(earlier - back)->doubtful_ns += (last - back)->doubtful_ns;
	}
	(earlier - (span - 1))->repeats = ++earlier->repeats;
	drop_lines(outline, span);
}

void luge_outline_leave(struct luge_outline *outline, struct luge_call *call)
{
	struct luge_outline_line line = {.call = *call,
					 .repeats = 1,
					 .doubtful_ns = doubtful_ns_of(outline, call),
					 .kind = LUGE_LINE_CLOSING};

	luge_outline_move(outline, call->stack, call->stack_kind);
	if (call->capture)
		describe(outline, &line, LUGE_VALUES_AT_EXIT);
	/* Its start is not shown, and may not have been read, so some of its waits may be missing.
	 */
	if (!call->user)
		line.call.waited = (struct luge_waited){0};
	if (call->user > outline->lines_printed) {
		size_t opening = (size_t)(call->user - outline->lines_printed) - 1;

		if (opening + 1 == outline->pending.count) {
			line.arguments = outline->pending.items[opening].arguments;
			line.callers = outline->pending.items[opening].callers;
			outline->pending.count--;
			line.kind = LUGE_LINE_LEAF;
		}
		line.span = outline->pending.count - opening + 1;
	}
	*LUGE_PUSH(&outline->pending) = line;
	if (line.span && outline->folds)
		fold(outline);
}

void luge_outline_release(struct luge_outline *outline)
{
	drop_lines(outline, outline->pending.count);
	free(outline->pending.items);
}
