#include "command/data_warnings.h"

#include <stdlib.h>
#include <string.h>

#include "command/sampling.h"
#include "lib/analysis/labels.h"
#include "lib/util/composer.h"
#include "lib/util/human.h"

enum {
	MUTED_CALLEES_SHOWN = 3,
};

struct warnings {
	LUGE_ARRAY(const struct luge_tracefile *) filtered; /* one for each distinct call filter */
	size_t partial_functions;                           /* the most that one process has */
};

/* NULL if the trace's call filter has none. */
static const char *inside_patterns(const struct luge_tracefile *trace)
{
	const char *patterns = luge_tracefile_setting(trace, "LUGE_INSIDE");

	if (!trace->call_filter.only_inside)
		return NULL;
	return patterns ? patterns : "?";
}

bool luge_have_one_call_filter(const struct luge_tracefile *a, const struct luge_tracefile *b)
{
	return !memcmp(&a->call_filter, &b->call_filter, sizeof(a->call_filter)) &&
	       (!a->call_filter.only_inside || !strcmp(inside_patterns(a), inside_patterns(b)));
}

static struct warnings gather(const struct luge_recording *recording,
			      const struct luge_selection *selection)
{
	struct warnings warnings = {0};

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];
		bool is_new = trace->has_call_filter;

		if (!luge_selection_has_process(selection, trace))
			continue;
		for (size_t s = 0; is_new && s < warnings.filtered.count; s++)
			is_new = !luge_have_one_call_filter(trace, warnings.filtered.items[s]);
		if (is_new)
			*LUGE_PUSH(&warnings.filtered) = trace;
		warnings.partial_functions =
			LUGE_MAX(warnings.partial_functions, trace->disabled_functions.count);
	}
	return warnings;
}

char *luge_call_filter_text(const struct luge_tracefile *trace)
{
	const struct luge_call_filter_record *call_filter = &trace->call_filter;
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);

	if (call_filter->only_inside)
		fprintf(out, "LUGE_INSIDE=%s", inside_patterns(trace));
	if (call_filter->max_depth)
		fprintf(out, "%sLUGE_MAX_DEPTH=%u", ftell(out) ? ", " : "", call_filter->max_depth);
	if (call_filter->min_ns)
		fprintf(out, "%sLUGE_MIN_TIME=%s", ftell(out) ? ", " : "",
			luge_human_duration(call_filter->min_ns).text);
	if (!ftell(out))
		fputs("settings that are lost", out);
	return luge_composer_close(&composer);
}

/* Frees the sentence. */
static void put(char *sentence, struct luge_document *document)
{
	if (document)
		luge_document_paragraph(document, "Note: %s.", sentence);
	else
		luge_say("note: %s", sentence);
	free(sentence);
}

/* Returns how many lines it took. */
static size_t state_sampling(const struct luge_sampling_summary *sampling, const char *subject,
			     struct luge_document *document)
{
	char *sampled = luge_sampling_text(sampling);
	char *starved = luge_starvation_text(sampling);
	size_t lines = (size_t)!!sampled + !!starved;

	if (sampled)
		put(luge_xasprintf(
			    "in %s, %s; counts are exact, but a call under %s has no known duration",
			    subject, sampled,
			    luge_human_duration(luge_sampling_resolution_ns(sampling)).text),
		    document);
	if (starved)
		put(luge_xasprintf(
			    "in %s, %s; a gap's time goes to the call that was open at its end, so leave the sampler a free core",
			    subject, starved),
		    document);
	free(sampled);
	free(starved);
	return lines;
}

size_t luge_data_warnings_state(const struct luge_recording *recording,
				const struct luge_selection *selection, const char *subject,
				struct luge_document *document)
{
	struct warnings warnings = gather(recording, selection);
	size_t partial = warnings.partial_functions;
	size_t sampling_lines = state_sampling(&recording->sampling, subject, document);

	for (size_t i = 0; i < warnings.filtered.count; i++) {
		char *call_filter = luge_call_filter_text(warnings.filtered.items[i]);

		put(luge_xasprintf(
			    "%s is filtered by %s; a dropped call's time stays in its caller",
			    subject, call_filter),
		    document);
		free(call_filter);
	}
	if (partial)
		put(luge_xasprintf(
			    "%s has only some calls of %s partial function%s, unpatched or muted for a time; see luge info",
			    subject, luge_human_count(partial).text, luge_plural(partial)),
		    document);
	free((void *)warnings.filtered.items);
	return sampling_lines + warnings.filtered.count + (partial > 0);
}

void luge_data_warnings_add_fields(const struct luge_recording *recording,
				   const struct luge_selection *selection,
				   struct luge_document *document)
{
	struct warnings warnings = gather(recording, selection);

	luge_sampling_add_field(&recording->sampling, document);
	luge_document_flag(document, "filtered", warnings.filtered.count);
	luge_document_array(document, "filters");
	for (size_t i = 0; i < warnings.filtered.count; i++) {
		const struct luge_tracefile *trace = warnings.filtered.items[i];

		luge_document_object(document, NULL);
		luge_document_text(document, "inside", inside_patterns(trace));
		luge_document_number_if(document, "max_depth", trace->call_filter.max_depth,
					trace->call_filter.max_depth);
		luge_document_number_if(document, "min_time_ns", trace->call_filter.min_ns,
					trace->call_filter.min_ns);
		luge_document_end(document);
	}
	luge_document_end(document);
	luge_document_number(document, "partial_functions", warnings.partial_functions);
	free((void *)warnings.filtered.items);
}

void luge_recording_warn(const struct luge_recording *recording)
{
	/* Forked children repeat their parent's warnings. */
	struct luge_map said = {.allocator = &luge_libc_allocator};

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		for (size_t w = 0; w < trace->warnings.count; w++) {
			const char *warning = trace->warnings.items[w];
			uint64_t key = luge_hash_bytes(trace->is_damaged ? i + 1 : 0, warning,
						       strlen(warning));
			uint32_t *times = luge_check_alloc(luge_map_insert(&said, key));

			if (!(*times)++)
				luge_say("warning: %s: %s", luge_tracefile_name(trace), warning);
		}
	}
	luge_map_release(&said);
}

char *luge_muted_callees_tag(const struct luge_recording *recording, uint32_t function)
{
	char *names = luge_label_muted_callees(recording, function, MUTED_CALLEES_SHOWN);
	char *tag = names ? luge_xasprintf(" [with muted %s]", names) : luge_xstrdup("");

	free(names);
	return tag;
}
