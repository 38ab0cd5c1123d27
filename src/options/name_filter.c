#include "options/name_filter.h"

#include <errno.h>
#include <string.h>

#include "names/aliases.h"
#include "names/stand_in.h"
#include "options/braces.h"
#include "options/resolved.h"

struct luge_pattern_link {
	uint32_t pattern;
	uint32_t next;   /* an index plus one, or 0 */
	bool is_certain; /* luge record has found that it matches the function of this key */
};

/* One candidate, under one of its symbols. */
struct test {
	struct luge_name_filter *filter;
	const struct luge_candidate *candidate;
	const char *symbol;
	bool matched[2]; /* by verdict */
};

void luge_name_filter_init(struct luge_name_filter *filter, struct luge_allocator *allocator)
{
	*filter = (struct luge_name_filter){.allocator = allocator, .keys.allocator = allocator};
	luge_name_set_init(&filter->spellings, allocator);
}

void luge_name_filter_release(struct luge_name_filter *filter)
{
	for (size_t i = 0; i < filter->count; i++)
		luge_pattern_release(&filter->patterns[i]);
	luge_release(filter->allocator, filter->patterns,
		     filter->capacity * sizeof(*filter->patterns));
	luge_release(filter->allocator, filter->links,
		     filter->link_capacity * sizeof(*filter->links));
	luge_map_release(&filter->keys);
	luge_name_set_release(&filter->spellings);
	luge_name_filter_init(filter, filter->allocator);
}

static uint64_t key_of(struct luge_span name)
{
	return luge_hash_bytes(0, name.text, name.length);
}

/* Puts the latest pattern at the head of a list. `head` is NULL if memory has run out. */
static int link_pattern(struct luge_name_filter *filter, uint32_t *head, bool is_certain)
{
	if (!head || luge_reserve(filter->allocator, (void *)&filter->links, &filter->link_capacity,
				  filter->link_count + 1, sizeof(*filter->links)) < 0)
		return -ENOMEM;
	filter->links[filter->link_count++] =
		(struct luge_pattern_link){(uint32_t)filter->count - 1, *head, is_certain};
	*head = (uint32_t)filter->link_count;
	return 0;
}

static int index_pattern(struct luge_name_filter *filter, const struct luge_pattern *pattern,
			 struct luge_input *stand_ins)
{
	int error = 0;

	for (const char *name; stand_ins && !error && *(name = luge_input_text(stand_ins));)
		error = link_pattern(
			filter, luge_map_insert(&filter->keys, key_of(luge_span_of(name))), true);
	if (error || (stand_ins && luge_pattern_needs_source(pattern)))
		return error;
	if (!luge_pattern_is_literal(pattern))
		return link_pattern(filter, &filter->first_glob, false);
	return link_pattern(filter, luge_map_insert(&filter->keys, key_of(pattern->name)), false);
}

int luge_name_filter_add(struct luge_name_filter *filter, enum luge_verdict verdict,
			 struct luge_span pattern)
{
	struct luge_input stand_ins;
	struct luge_pattern *added;
	bool is_resolved;
	int error;

	pattern = luge_span_trim(pattern);
	if (!pattern.length)
		return 0;
	if (luge_reserve(filter->allocator, (void *)&filter->patterns, &filter->capacity,
			 filter->count + 1, sizeof(*added)) < 0)
		return -ENOMEM;
	added = &filter->patterns[filter->count];
	error = luge_pattern_parse(added, pattern, filter->allocator);
	if (error)
		return error;
	is_resolved = luge_resolved_find(pattern, &stand_ins);
	if (added->is_source && !is_resolved && !filter->knows_sources) {
		luge_pattern_release(added);
		return -ENOTSUP;
	}
	added->verdict = verdict;
	filter->count++;
	filter->has_only |= verdict == LUGE_FILTER_ONLY;
	filter->has_stand_ins |= is_resolved || strstr(added->text, "+0x");
	filter->needs_sources |= luge_pattern_needs_source(added);
	return index_pattern(filter, added, is_resolved ? &stand_ins : NULL);
}

struct luge_span luge_list_next(const char **list)
{
	struct luge_span item = {*list, luge_find_separator(luge_span_of(*list))};

	*list += item.length + (item.text[item.length] == ',');
	return item;
}

int luge_name_filter_add_list(struct luge_name_filter *filter, enum luge_verdict verdict,
			      const char *list)
{
	int error = 0;

	while (list && *list && !error)
		error = luge_name_filter_add(filter, verdict, luge_list_next(&list));
	return error;
}

const char *luge_name_filter_remedy(int error)
{
	if (error == -ENOTSUP)
		return "source files are not known at run time; start the program with luge record, or turn the pattern into names with luge list --write-filter";
	if (error == -E2BIG)
		return LUGE_BRACES_REMEDY;
	return error ? "there is no memory for it" : NULL;
}

static void try_links(struct test *test, uint32_t number)
{
	struct luge_name_filter *filter = test->filter;

	for (; number; number = filter->links[number - 1].next) {
		const struct luge_pattern_link *link = &filter->links[number - 1];
		struct luge_pattern *pattern = &filter->patterns[link->pattern];

		if (!link->is_certain && !luge_pattern_matches(pattern, test->candidate,
							       test->symbol, &filter->spellings))
			continue;
		pattern->matched = test->matched[pattern->verdict] = true;
		pattern->matched_at = filter->test_count;
	}
}

static void try_keys(struct test *test)
{
	const struct luge_name_filter *filter = test->filter;

	for (size_t i = 0; i < filter->spellings.count; i++) {
		const uint32_t *head =
			luge_map_find(&filter->keys, key_of(filter->spellings.texts[i]));

		try_links(test, head ? *head : 0);
	}
}

/* A function that has a symbol answers to its stand-in name too, but to no glob on that. */
static void try_stand_in(struct test *test)
{
	struct luge_stand_in stand_in;

	test->symbol = luge_stand_in_name(&stand_in, test->candidate->module_path,
					  test->candidate->address);
	test->filter->spellings.texts[0] = luge_span_of(test->symbol);
	test->filter->spellings.count = 1;
	try_keys(test);
	test->filter->spellings.count = 0;
	test->symbol = NULL;
}

bool luge_name_filter_selects(struct luge_name_filter *filter,
			      const struct luge_candidate *candidate)
{
	struct test test = {filter, candidate, candidate->symbol, {false, false}};

	if (!filter->count)
		return true;
	filter->test_count++;
	for (; test.symbol;
	     test.symbol = candidate->has_aliases ? luge_alias_next(test.symbol) : NULL) {
		luge_name_set_fill(&filter->spellings, test.symbol);
		try_links(&test, filter->first_glob);
		try_keys(&test);
	}
	if (filter->has_stand_ins)
		try_stand_in(&test);
	return !test.matched[LUGE_FILTER_SKIP] &&
	       (test.matched[LUGE_FILTER_ONLY] || !filter->has_only);
}
