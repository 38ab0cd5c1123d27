#include "command/caveats.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/composer.h"
#include "lib/util/escape.h"
#include "lib/util/human.h"

struct caveats {
	LUGE_ARRAY(const struct luge_trace *) sieved; /* one for each distinct sieve */
	size_t partial_functions;                     /* the most that one process has */
};

/* NULL if the sieve has none. */
static const char *inside_patterns(const struct luge_trace *trace)
{
	const char *patterns = luge_trace_setting(trace, "LUGE_INSIDE");

	if (!trace->sieve.only_inside)
		return NULL;
	return patterns ? patterns : "?";
}

static bool have_one_sieve(const struct luge_trace *a, const struct luge_trace *b)
{
	return !memcmp(&a->sieve, &b->sieve, sizeof(a->sieve)) &&
	       (!a->sieve.only_inside || !strcmp(inside_patterns(a), inside_patterns(b)));
}

static struct caveats gather(const struct luge_recording *recording,
			     const struct luge_selection *selection)
{
	struct caveats caveats = {0};

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_trace *trace = &recording->traces.items[i];
		bool is_new = trace->is_sieved;

		if (!luge_selection_has_process(selection, trace))
			continue;
		for (size_t s = 0; is_new && s < caveats.sieved.count; s++)
			is_new = !have_one_sieve(trace, caveats.sieved.items[s]);
		if (is_new)
			*LUGE_PUSH(&caveats.sieved) = trace;
		caveats.partial_functions =
			LUGE_MAX(caveats.partial_functions, trace->held_functions.count);
	}
	return caveats;
}

char *luge_call_filter_text(const struct luge_trace *trace)
{
	const struct luge_call_filter_record *sieve = &trace->sieve;
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);

	if (sieve->only_inside)
		fprintf(out, "LUGE_INSIDE=%s", inside_patterns(trace));
	if (sieve->max_depth)
		fprintf(out, "%sLUGE_MAX_DEPTH=%u", ftell(out) ? ", " : "", sieve->max_depth);
	if (sieve->min_ns)
		fprintf(out, "%sLUGE_MIN_TIME=%s", ftell(out) ? ", " : "",
			luge_human_duration(sieve->min_ns).text);
	if (!ftell(out))
		fputs("settings that are lost", out);
	return luge_composer_close(&composer);
}

/* Frees the sentence. */
static void put(char *sentence, bool is_note)
{
	if (is_note) {
		luge_say("note: %s", sentence);
	} else {
		fputs("Note: ", stdout);
		luge_put_visible(stdout, sentence);
		puts(".");
	}
	free(sentence);
}

size_t luge_caveats_print(const struct luge_recording *recording,
			  const struct luge_selection *selection, const char *subject, bool is_note)
{
	struct caveats caveats = gather(recording, selection);
	size_t partial = caveats.partial_functions;

	for (size_t i = 0; i < caveats.sieved.count; i++) {
		char *sieve = luge_call_filter_text(caveats.sieved.items[i]);

		put(luge_print("%s is filtered by %s; a dropped call's time stays in its caller",
			       subject, sieve),
		    is_note);
		free(sieve);
	}
	if (partial)
		put(luge_print(
			    "%s has only some calls of %s partial function%s, unpatched or muted for a time; see luge info",
			    subject, luge_human_count(partial).text, luge_plural(partial)),
		    is_note);
	free((void *)caveats.sieved.items);
	return caveats.sieved.count + (partial > 0);
}

void luge_caveats_print_json(const struct luge_recording *recording,
			     const struct luge_selection *selection, struct luge_json *json)
{
	struct caveats caveats = gather(recording, selection);

	luge_json_bool(json, "filtered", caveats.sieved.count);
	luge_json_open(json, "filters", '[');
	for (size_t i = 0; i < caveats.sieved.count; i++) {
		const struct luge_trace *trace = caveats.sieved.items[i];

		luge_json_open(json, NULL, '{');
		luge_json_text(json, "inside", inside_patterns(trace));
		luge_json_number_if(json, "max_depth", trace->sieve.max_depth,
				    trace->sieve.max_depth);
		luge_json_number_if(json, "min_time_ns", trace->sieve.min_ns, trace->sieve.min_ns);
		luge_json_close(json, '}');
	}
	luge_json_close(json, ']');
	luge_json_number(json, "partial_functions", caveats.partial_functions);
	free((void *)caveats.sieved.items);
}
