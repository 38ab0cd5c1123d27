/* One item of a name filter, and whether it matches a function. */
#pragma once

#include "names/name_set.h"

/* A function, as much as is known of it. */
struct luge_candidate {
	const char *symbol; /* its stand-in name if it has none */
	bool has_aliases;   /* see luge_alias_next() */
	const char *module_path;
	uint64_t address;
	const char *file; /* of its source, or NULL */
	uint32_t line;
};

enum luge_verdict {
	LUGE_FILTER_ONLY,
	LUGE_FILTER_SKIP,
};

/* What the brackets after a label say, as in "init [parse.c:12]". Each may be empty. */
struct luge_qualifiers {
	struct luge_span variant;
	struct luge_span source;
	struct luge_span address;
	struct luge_span module;
};

struct luge_pattern {
	char *text;              /* as typed: NAME or src:FILE, and perhaps @MODULE */
	struct luge_span name;   /* or the file */
	struct luge_span module; /* empty for any module */
	bool is_source;
	/* The other patterns that it stands for, each terminated: by its braces, or as a label. */
	struct luge_bytes expansions;
	struct luge_qualifiers qualifiers; /* which apply to those */

	/* These are the filter's. */
	enum luge_verdict verdict;
	bool matched;        /* it has matched some function so far */
	uint64_t matched_at; /* the filter's count of tests, when it last did */
};

/*
 * Copies the text, which is trimmed and not empty. Returns 0, -ENOMEM, or -E2BIG for
 * LUGE_BRACES_REMEDY.
 */
int luge_pattern_parse(struct luge_pattern *pattern, struct luge_span text,
		       struct luge_allocator *allocator);
void luge_pattern_release(struct luge_pattern *pattern);

/* Whether only a function with a spelling equal to its `name` can match it. */
bool luge_pattern_is_literal(const struct luge_pattern *pattern);

static inline bool luge_pattern_needs_source(const struct luge_pattern *pattern)
{
	return pattern->is_source || pattern->qualifiers.source.length;
}

/* `symbol` is the candidate's or an alias, and the spellings are of that. */
bool luge_pattern_matches(const struct luge_pattern *pattern,
			  const struct luge_candidate *candidate, const char *symbol,
			  const struct luge_name_set *spellings);
