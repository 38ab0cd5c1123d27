/* The functions to trace, by LUGE_ONLY, LUGE_SKIP and LUGE_FILTER_FILE or their flags. */
#pragma once

#include "base/map.h"
#include "options/pattern.h"

#define LUGE_UNMATCHED_MESSAGE \
	"the pattern '%s' matched no function; luge list BINARY shows the names"

struct luge_name_filter {
	struct luge_allocator *allocator;
	/* Set it before adding patterns, if candidates will come with their sources. */
	bool knows_sources;
	struct luge_pattern *patterns;
	size_t count;
	size_t capacity;
	bool has_only;
	bool needs_sources; /* some pattern does */
	uint64_t test_count;

	/* A generated filter has thousands of names, so those are looked up and not tried. */
	struct luge_map keys; /* from a name's hash to its first link's index plus one */
	struct luge_pattern_link *links;
	size_t link_count;
	size_t link_capacity;
	uint32_t first_glob; /* the first link of the patterns that must be tried, likewise */
	bool has_stand_ins;  /* some key may be such a name */
	struct luge_name_set spellings;
};

/* An empty filter selects everything. */
void luge_name_filter_init(struct luge_name_filter *filter, struct luge_allocator *allocator);
void luge_name_filter_release(struct luge_name_filter *filter);

/* Each copies its text, and returns 0 or an error that luge_name_filter_remedy() explains. */
int luge_name_filter_add(struct luge_name_filter *filter, enum luge_verdict verdict,
			 struct luge_span pattern);
/* Splits at commas, except those inside brackets, as in "map<int, int>::*". NULL adds nothing. */
int luge_name_filter_add_list(struct luge_name_filter *filter, enum luge_verdict verdict,
			      const char *list);
/* Returns NULL for 0. */
const char *luge_name_filter_remedy(int error);

/* Consumes one item of such a list, which is not at its end. */
struct luge_span luge_list_next(const char **list);

/*
 * A pattern matches any spelling of the symbol or of an alias, or the source file; and the module's
 * path or file name. Skip wins. Every pattern that matches is marked as such.
 */
bool luge_name_filter_selects(struct luge_name_filter *filter,
			      const struct luge_candidate *candidate);

/* Whether the pattern matched the candidate that was tested last. */
static inline bool luge_name_filter_just_matched(const struct luge_name_filter *filter,
						 size_t index)
{
	return filter->patterns[index].matched &&
	       filter->patterns[index].matched_at == filter->test_count;
}
