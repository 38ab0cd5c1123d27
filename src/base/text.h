/* Pieces of text, read the same way in every locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

/* Not terminated. Print it with "%.*s" and LUGE_SPAN_ARGS. */
struct luge_span {
	const char *text;
	size_t length;
};

#define LUGE_SPAN_ARGS(span) (int)(span).length, (span).text

struct luge_span luge_span_of(const char *text);
/* Drops ASCII white space and no-break spaces from both ends. */
struct luge_span luge_span_trim(struct luge_span span);
/* Compares, ignoring the case of ASCII letters. */
bool luge_span_is(struct luge_span span, const char *word);
/* If the span starts with the prefix, in any letter case, drops it and returns true. */
bool luge_span_skip(struct luge_span *span, const char *prefix);
/* These three compare bytes exactly. */
bool luge_span_equals(struct luge_span a, struct luge_span b);
bool luge_span_begins(struct luge_span span, const char *prefix);
bool luge_span_ends(struct luge_span span, const char *suffix);
/* The part after the last slash. */
const char *luge_base_name(const char *path);
/* The edit distance between the span and the word: characters added, removed or changed. */
size_t luge_span_distance(struct luge_span span, const char *word);

/* A sentence for the user that gives the cause of a failure and its remedy. */
struct luge_problem {
	char text[768];
};

/* Returns -EINVAL, for the caller to pass on. */
int luge_problem_set(struct luge_problem *problem, const char *format, ...) LUGE_PRINTF(2, 3);

/* Describes a negative errno value. Unlike strerror(), it is async-signal-safe. */
const char *luge_error_text(int error);
