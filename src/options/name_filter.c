#include "options/name_filter.h"

#include <errno.h>
#include <string.h>

#include "options/braces.h"
#include "options/demangle.h"
#include "options/glob.h"

void luge_name_filter_init(struct luge_name_filter *filter, struct luge_allocator *allocator)
{
	*filter = (struct luge_name_filter){.allocator = allocator};
	for (size_t i = 0; i < LUGE_COUNT_OF(filter->demangled); i++)
		filter->demangled[i].allocator = allocator;
}

static void release_pattern(struct luge_name_filter *filter, struct luge_pattern *pattern)
{
	luge_release(filter->allocator, pattern->text, strlen(pattern->text) + 1);
	luge_bytes_release(&pattern->expansions);
}

void luge_name_filter_remove(struct luge_name_filter *filter, enum luge_verdict verdict)
{
	size_t kept = 0;

	for (size_t i = 0; i < filter->count; i++) {
		struct luge_pattern pattern = filter->patterns[i];

		if (pattern.verdict == verdict)
			release_pattern(filter, &pattern);
		else
			filter->patterns[kept++] = pattern;
	}
	filter->count = kept;
	filter->has_only &= verdict != LUGE_FILTER_ONLY;
}

void luge_name_filter_release(struct luge_name_filter *filter)
{
	luge_name_filter_remove(filter, LUGE_FILTER_ONLY);
	luge_name_filter_remove(filter, LUGE_FILTER_SKIP);
	luge_release(filter->allocator, filter->patterns,
		     filter->capacity * sizeof(*filter->patterns));
	for (size_t i = 0; i < LUGE_COUNT_OF(filter->demangled); i++)
		luge_bytes_release(&filter->demangled[i]);
	luge_name_filter_init(filter, filter->allocator);
}

static void split_at_module(const char *text, struct luge_span *name, struct luge_span *module)
{
	const char *at = strchrnul(text, '@');

	*name = luge_span_trim((struct luge_span){text, (size_t)(at - text)});
	*module = luge_span_trim(luge_span_of(at + (*at == '@')));
	if (*at && !name->length)
		*name = luge_span_of("*");
}

int luge_name_filter_add(struct luge_name_filter *filter, enum luge_verdict verdict,
			 struct luge_span pattern)
{
	struct luge_pattern added = {.verdict = verdict, .expansions.allocator = filter->allocator};
	int error;

	pattern = luge_span_trim(pattern);
	if (!pattern.length)
		return 0;
	if (luge_reserve(filter->allocator, (void *)&filter->patterns, &filter->capacity,
			 filter->count + 1, sizeof(added)) < 0)
		return -ENOMEM;
	added.text = luge_copy_text(filter->allocator, pattern.text, pattern.length);
	if (!added.text)
		return -ENOMEM;
	error = luge_braces_expand(pattern, &added.expansions);
	if (error) {
		release_pattern(filter, &added);
		return error;
	}
	split_at_module(added.text, &added.name, &added.module);
	filter->patterns[filter->count++] = added;
	filter->has_only |= verdict == LUGE_FILTER_ONLY;
	return 0;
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

/* A name pasted from a report matches, even when it has brackets in it, as "f[abi:cxx11]" does. */
static bool matches_any(struct luge_span glob, const struct luge_span *texts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (luge_glob_matches(glob, texts[i]) ||
		    (glob.length == texts[i].length &&
		     !memcmp(glob.text, texts[i].text, glob.length)))
			return true;
	}
	return false;
}

static size_t spell(struct luge_name_filter *filter, const char *symbol, struct luge_span names[3])
{
	static const enum luge_demangling forms[] = {LUGE_DEMANGLE_NAME, LUGE_DEMANGLE_SIGNATURE};
	size_t count = 0;

	names[count++] = luge_span_of(symbol);
	for (size_t i = 0; i < LUGE_COUNT_OF(forms); i++) {
		struct luge_bytes *name = &filter->demangled[i];

		if (luge_demangle(symbol, forms[i], name))
			names[count++] = (struct luge_span){(const char *)name->data, name->size};
	}
	return count;
}

/* All the ways to write one function, and its module. */
struct spellings {
	struct luge_span names[3];
	size_t name_count;
	struct luge_span modules[2];
};

static bool globs_match(struct luge_span name, struct luge_span module,
			const struct spellings *function)
{
	return matches_any(name, function->names, function->name_count) &&
	       (!module.length ||
		matches_any(module, function->modules, LUGE_COUNT_OF(function->modules)));
}

/* Braces also stand for themselves, since a name can have a list in them: "get<Point{1, 2}>". */
static bool pattern_matches(const struct luge_pattern *pattern, const struct spellings *function)
{
	struct luge_input rest = {.data = pattern->expansions.data,
				  .size = pattern->expansions.size};
	bool matches = globs_match(pattern->name, pattern->module, function);

	while (!matches && rest.size) {
		struct luge_span name, module;

		split_at_module(luge_input_text(&rest), &name, &module);
		matches = globs_match(name, module, function);
	}
	return matches;
}

bool luge_name_filter_selects(struct luge_name_filter *filter, const char *symbol,
			      const char *module_path)
{
	bool matched[2] = {false, false};
	struct spellings function;

	if (!filter->count)
		return true;
	function.modules[0] = luge_span_of(luge_base_name(module_path));
	function.modules[1] = luge_span_of(module_path);
	function.name_count = spell(filter, symbol, function.names);
	for (size_t i = 0; i < filter->count; i++) {
		struct luge_pattern *pattern = &filter->patterns[i];

		pattern->matched_last = pattern_matches(pattern, &function);
		pattern->matched |= pattern->matched_last;
		matched[pattern->verdict] |= pattern->matched_last;
	}
	return !matched[LUGE_FILTER_SKIP] && (matched[LUGE_FILTER_ONLY] || !filter->has_only);
}
