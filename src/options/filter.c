#include "options/filter.h"

#include <errno.h>
#include <string.h>

#include "options/demangle.h"
#include "options/glob.h"

void luge_filter_init(struct luge_filter *filter, struct luge_allocator *allocator)
{
	*filter = (struct luge_filter){.allocator = allocator};
	for (size_t i = 0; i < LUGE_COUNT_OF(filter->demangled); i++)
		filter->demangled[i].allocator = allocator;
}

void luge_filter_remove(struct luge_filter *filter, enum luge_verdict verdict)
{
	size_t kept = 0;

	for (size_t i = 0; i < filter->count; i++) {
		struct luge_pattern pattern = filter->patterns[i];

		if (pattern.verdict == verdict)
			luge_release(filter->allocator, pattern.text, strlen(pattern.text) + 1);
		else
			filter->patterns[kept++] = pattern;
	}
	filter->count = kept;
	filter->has_only &= verdict != LUGE_FILTER_ONLY;
}

void luge_filter_release(struct luge_filter *filter)
{
	luge_filter_remove(filter, LUGE_FILTER_ONLY);
	luge_filter_remove(filter, LUGE_FILTER_SKIP);
	luge_release(filter->allocator, filter->patterns,
		     filter->capacity * sizeof(*filter->patterns));
	for (size_t i = 0; i < LUGE_COUNT_OF(filter->demangled); i++)
		luge_bytes_release(&filter->demangled[i]);
	luge_filter_init(filter, filter->allocator);
}

int luge_filter_add(struct luge_filter *filter, enum luge_verdict verdict, struct luge_span pattern)
{
	struct luge_pattern added = {.verdict = verdict};
	const char *at;

	pattern = luge_span_trim(pattern);
	if (!pattern.length)
		return 0;
	if (luge_reserve(filter->allocator, (void *)&filter->patterns, &filter->capacity,
			 filter->count + 1, sizeof(added)) < 0)
		return -ENOMEM;
	added.text = luge_copy_text(filter->allocator, pattern.text, pattern.length);
	if (!added.text)
		return -ENOMEM;
	at = strchrnul(added.text, '@');
	added.name = luge_span_trim((struct luge_span){added.text, (size_t)(at - added.text)});
	added.module = luge_span_trim(luge_span_of(at + (*at == '@')));
	if (!added.name.length)
		added.name = luge_span_of("*");
	filter->patterns[filter->count++] = added;
	filter->has_only |= verdict == LUGE_FILTER_ONLY;
	return 0;
}

/* The first comma outside brackets. One that never closes, as in "operator<", is no bracket. */
static const char *find_separator(const char *list)
{
	const char *first_comma = NULL;
	size_t depth = 0;

	for (; *list; list++) {
		if (*list == '\\' && list[1])
			list++;
		else if (strchr("<([", *list))
			depth++;
		else if (strchr(">)]", *list) && depth && !--depth)
			first_comma = NULL;
		else if (*list == ',' && !depth)
			return list;
		else if (*list == ',' && !first_comma)
			first_comma = list;
	}
	return first_comma ? first_comma : list;
}

struct luge_span luge_list_next(const char **list)
{
	const char *end = find_separator(*list);
	struct luge_span item = {*list, (size_t)(end - *list)};

	*list = end + (*end == ',');
	return item;
}

int luge_filter_add_list(struct luge_filter *filter, enum luge_verdict verdict, const char *list)
{
	while (list && *list) {
		if (luge_filter_add(filter, verdict, luge_list_next(&list)) < 0)
			return -ENOMEM;
	}
	return 0;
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

static size_t spell(struct luge_filter *filter, const char *symbol, struct luge_span names[3])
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

bool luge_filter_selects(struct luge_filter *filter, const char *symbol, const char *module_path)
{
	struct luge_span modules[2];
	struct luge_span names[3];
	bool matched[2] = {false, false};
	size_t name_count;

	if (!filter->count)
		return true;
	modules[0] = luge_span_of(luge_base_name(module_path));
	modules[1] = luge_span_of(module_path);
	name_count = spell(filter, symbol, names);
	for (size_t i = 0; i < filter->count; i++) {
		struct luge_pattern *pattern = &filter->patterns[i];

		pattern->matched_last =
			matches_any(pattern->name, names, name_count) &&
			(!pattern->module.length ||
			 matches_any(pattern->module, modules, LUGE_COUNT_OF(modules)));
		pattern->matched |= pattern->matched_last;
		matched[pattern->verdict] |= pattern->matched_last;
	}
	return !matched[LUGE_FILTER_SKIP] && (matched[LUGE_FILTER_ONLY] || !filter->has_only);
}
