/* The names that are nearest to a pattern which has matched nothing. */
#pragma once

#include "lib/recording/recording.h"

#define LUGE_SOURCE_ADVICE \
	"src: needs DWARF and a build id: build with -g, or name the debug file with --symbols"

enum {
	LUGE_SUGGESTIONS_MAX = 3,
	/* Each takes a pass over all names, and a filter file can have thousands. */
	LUGE_SUGGESTED_PATTERNS_MAX = 5,
};

struct luge_suggestion {
	char *text;
	size_t distance;
};

/* Set the pattern, and zero the rest. */
struct luge_suggestions {
	const struct luge_pattern *pattern;
	struct luge_suggestion best[LUGE_SUGGESTIONS_MAX + 1]; /* the nearest first */
	size_t count;
};

/* A stripped function's symbol is its stand-in name. */
void luge_suggestions_offer(struct luge_suggestions *suggestions, const char *symbol,
			    const char *module_path);
/* Offers the functions that reads have met. */
void luge_suggestions_offer_met(struct luge_suggestions *suggestions,
				const struct luge_recording *recording);

/*
 * Empties them, and gives "; did you mean 'a' or 'b'?" to free. That is empty if there is no name,
 * or if it `must_be_near` and none is.
 */
char *luge_suggestions_take(struct luge_suggestions *suggestions, bool must_be_near);

/* Says the names that the agent's unmatched patterns may have meant. */
void luge_suggestions_say_for_agent(const struct luge_tracefile *trace);
