/* The functions to trace, by LUGE_ONLY, LUGE_SKIP and LUGE_FILTER_FILE or their flags. */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

#define LUGE_UNMATCHED_MESSAGE \
	"the pattern '%s' matched no function; luge list BINARY shows the names"

enum luge_verdict {
	LUGE_FILTER_ONLY,
	LUGE_FILTER_SKIP,
};

struct luge_pattern {
	char *text; /* as typed: NAME or NAME@MODULE */
	struct luge_span name;
	struct luge_span module;      /* empty for any module */
	struct luge_bytes expansions; /* the terminated patterns that its braces stand for */
	enum luge_verdict verdict;
	bool matched;      /* it has matched some function so far */
	bool matched_last; /* it matched the function that was tested last */
};

struct luge_name_filter {
	struct luge_allocator *allocator;
	struct luge_pattern *patterns;
	size_t count;
	size_t capacity;
	bool has_only;
	struct luge_bytes demangled[2];
};

/* An empty filter selects everything. */
void luge_name_filter_init(struct luge_name_filter *filter, struct luge_allocator *allocator);
void luge_name_filter_release(struct luge_name_filter *filter);

/* Each copies its text, and returns 0, -ENOMEM, or -E2BIG for LUGE_BRACES_REMEDY. */
int luge_name_filter_add(struct luge_name_filter *filter, enum luge_verdict verdict,
			 struct luge_span pattern);
/* Splits at commas, except those inside brackets, as in "map<int, int>::*". NULL adds nothing. */
int luge_name_filter_add_list(struct luge_name_filter *filter, enum luge_verdict verdict,
			      const char *list);

/* Removes the patterns that have this verdict. */
void luge_name_filter_remove(struct luge_name_filter *filter, enum luge_verdict verdict);

/* Consumes one item of such a list, which is not at its end. */
struct luge_span luge_list_next(const char **list);

/*
 * A pattern matches the symbol, its demangled name, or that with its parameters; and the module's
 * path or file name. Skip wins. Every pattern that matches is marked as such.
 */
bool luge_name_filter_selects(struct luge_name_filter *filter, const char *symbol,
			      const char *module_path);
