#include "command/suggestions.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/composer.h"
#include "lib/util/fail.h"
#include "names/syntax.h"

enum {
	SUGGESTION_MAX_BYTES = 120,
	/* A name is near if at most one in so many of the pattern's bytes is wrong, or two are. */
	NEAR_DIVISOR = 4,
	NEAR_LEAST = 2,
};

/* Without parameters, and without the stars at its ends. */
static struct luge_span typed_name(const struct luge_pattern *pattern)
{
	struct luge_span name = luge_name_without_parameters(pattern->name);

	while (name.length > 1 && luge_span_skip(&name, "*"))
		;
	while (name.length > 1 && luge_span_ends(name, "*"))
		name.length--;
	return name;
}

/*
 * A name that contains what was typed, as "ns::parse" contains "parse", ranks with a typo. So does
 * the right function in the wrong scope.
 */
static size_t distance_to(struct luge_span typed, struct luge_span name)
{
	size_t own = luge_span_distance(luge_name_without_scope(typed),
					luge_name_without_scope(name).text);
	size_t whole = luge_span_distance(typed, name.text);

	if (memmem(name.text, name.length, typed.text, typed.length))
		whole = LUGE_MIN(whole, 1);
	return LUGE_MIN(whole, own + 1 + (own > 0));
}

static bool comes_before(const struct luge_suggestion *a, const struct luge_suggestion *b)
{
	return a->distance != b->distance ? a->distance < b->distance
					  : strcmp(a->text, b->text) < 0;
}

static void insert(struct luge_suggestions *suggestions, struct luge_suggestion added)
{
	struct luge_suggestion *best = suggestions->best;
	size_t at = suggestions->count;

	for (size_t i = 0; i < suggestions->count; i++) {
		if (!strcmp(best[i].text, added.text)) {
			free(added.text);
			return;
		}
	}
	for (; at && comes_before(&added, &best[at - 1]); at--)
		best[at] = best[at - 1];
	best[at] = added;
	if (suggestions->count < LUGE_SUGGESTIONS_MAX)
		suggestions->count++;
	else
		free(best[LUGE_SUGGESTIONS_MAX].text);
}

void luge_suggestions_offer(struct luge_suggestions *suggestions, const char *symbol,
			    const char *module_path)
{
	const struct luge_pattern *pattern = suggestions->pattern;
	struct luge_bytes buffer = {.allocator = &luge_libc_allocator};
	struct luge_span name = luge_name_of(symbol, LUGE_NAME_PLAIN, &buffer);

	if (!pattern->is_source && name.length && name.length <= SUGGESTION_MAX_BYTES)
		insert(suggestions,
		       (struct luge_suggestion){
			       luge_xasprintf(
				       "%s%s%s", name.text, pattern->module.length ? "@" : "",
				       pattern->module.length ? luge_base_name(module_path) : ""),
			       distance_to(typed_name(pattern), name)});
	luge_bytes_release(&buffer);
}

void luge_suggestions_offer_met(struct luge_suggestions *suggestions,
				const struct luge_recording *recording)
{
	for (size_t i = 0; i < recording->functions.count; i++)
		luge_suggestions_offer(suggestions, recording->functions.items[i].symbol,
				       recording->functions.items[i].module_path);
}

/* A trace names every function that has sleds, whether it was selected or not. */
static void offer_trace(struct luge_suggestions *suggestions, const struct luge_tracefile *trace)
{
	for (size_t i = 0; i < trace->names.count; i++) {
		const struct luge_tracefile_names *names = &trace->names.items[i];
		const struct luge_tracefile_module *module =
			luge_tracefile_module(trace, names->record.first_function);

		for (uint32_t n = 0; n < names->record.function_count; n++)
			luge_suggestions_offer(suggestions, names->functions[n].symbol,
					       module ? module->path : "?");
	}
}

/* It lists the nearest name, and those that are nearly as near. */
char *luge_suggestions_take(struct luge_suggestions *suggestions, bool must_be_near)
{
	const struct luge_suggestion *best = suggestions->best;
	size_t near = LUGE_MAX(typed_name(suggestions->pattern).length / NEAR_DIVISOR, NEAR_LEAST);
	size_t most = must_be_near ? LUGE_MIN(near, best->distance + 1) : best->distance + 1;
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);
	size_t listed = 0;

	for (size_t i = 0; i < suggestions->count; i++) {
		if (best[i].distance <= most &&
		    strcmp(best[i].text, suggestions->pattern->text) != 0)
			fprintf(out, "%s'%s'", listed++ ? " or " : "; did you mean ", best[i].text);
		free(best[i].text);
	}
	suggestions->count = 0;
	fputs(listed ? "?" : "", out);
	return luge_composer_close(&composer);
}

void luge_suggestions_say_for_agent(const struct luge_tracefile *trace)
{
	for (size_t i = 0;
	     i < LUGE_MIN(trace->unmatched_patterns.count, LUGE_SUGGESTED_PATTERNS_MAX); i++) {
		struct luge_span text =
			luge_span_trim(luge_span_of(trace->unmatched_patterns.items[i]));
		struct luge_pattern pattern;
		struct luge_suggestions suggestions = {.pattern = &pattern};
		char *question;

		if (!text.length || luge_pattern_parse(&pattern, text, &luge_libc_allocator) < 0)
			continue;
		offer_trace(&suggestions, trace);
		question = luge_suggestions_take(&suggestions, true);
		if (*question)
			luge_say("note: no function is '%s'%s", pattern.text, question);
		free(question);
		luge_pattern_release(&pattern);
	}
}
