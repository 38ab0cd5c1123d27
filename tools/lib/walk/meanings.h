/* What the function ids of one trace stand for, looked up as each is first met. */
#pragma once

#include "lib/recording/recording.h"
#include "options/name_filter.h"

enum {
	LUGE_MEANINGS_PER_PAGE = 4096,
};

struct luge_meaning {
	uint32_t function; /* an index in the recording's functions */
	bool known;
	bool selected;
	bool lacks_exit;
	bool has_unknown_holds; /* as the trace's function has it */
	bool is_root;           /* the trace's sieve keeps its calls, whoever makes them */
	bool is_partly_hidden;  /* a limit on depth leaves out some of its profile's durations */
	uint32_t open_on_own_stack; /* how many of its calls the thread being read is in */
};

/* Set the first three members, and zero the rest. */
struct luge_meanings {
	struct luge_recording *recording;
	const struct luge_trace *trace;
	struct luge_name_filter *filter;
	struct luge_meaning *pages[LUGE_FUNCTION_ID_LIMIT / LUGE_MEANINGS_PER_PAGE];
};

struct luge_meaning *luge_meanings_learn(struct luge_meanings *meanings, uint32_t id);
void luge_meanings_release(struct luge_meanings *meanings);

/* The result stays where it is until the release. */
static inline struct luge_meaning *luge_meaning_of(struct luge_meanings *meanings, uint32_t id)
{
	struct luge_meaning *page = meanings->pages[id / LUGE_MEANINGS_PER_PAGE];

	if (page && page[id % LUGE_MEANINGS_PER_PAGE].known)
		return &page[id % LUGE_MEANINGS_PER_PAGE];
	return luge_meanings_learn(meanings, id);
}
