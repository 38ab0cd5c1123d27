/* Prints calls as an indented outline, folding a run of like calls into one. */
#pragma once

#include "lib/reader/walk.h"
#include "lib/util/human.h"

struct luge_outline_line {
	struct luge_call call; /* with the durations and waits of all that were folded into it */
	/* NULL unless the call has a capture. `callers` is whole lines of visible text. */
	char *arguments, *result, *callers;
	uint64_t repeats;
	uint64_t doubtful_ns; /* the part of the duration that may be a starved sampler's gap */
	uint64_t shape;       /* a hash of a finished call and all inside it, with their repeats */
	size_t span;          /* on a finished call's last line: how many lines it has */
	enum {
		LUGE_LINE_OPENING,
		LUGE_LINE_CLOSING,
		LUGE_LINE_LEAF,
	} kind;
};

/* Set the first four members, and zero the rest. */
struct luge_outline {
	struct luge_recording *recording;
	const struct luge_tracefile *trace; /* of the calls that are to come */
	FILE *out;
	bool folds;
	size_t columns;
	uint32_t stack; /* of the latest line */
	enum luge_stack_kind stack_kind;
	struct luge_call named_caller; /* its thread is NULL if there is none */
	LUGE_ARRAY(struct luge_outline_line) pending;
	uint64_t lines_printed;
	bool has_lower_bounds; /* in some line so far */
};

/* Both use the call's `user`. A call may be left that was never entered here. */
void luge_outline_enter(struct luge_outline *outline, struct luge_call *call);
void luge_outline_leave(struct luge_outline *outline, struct luge_call *call);

/* Of a call that has been left: a dash if samples cannot resolve it, and marked if in doubt. */
struct luge_figure luge_outline_duration(const struct luge_outline *outline,
					 const struct luge_call *call);

/* Says so if the next line is on another stack than the last. */
void luge_outline_move(struct luge_outline *outline, uint32_t stack, enum luge_stack_kind kind);

/* Says which call of another thread the next one is inside, unless that was just said. */
void luge_outline_name_caller(struct luge_outline *outline, const struct luge_call *caller);

/* Prints the lines that were held back for folding. */
void luge_outline_flush(struct luge_outline *outline);
void luge_outline_release(struct luge_outline *outline);
