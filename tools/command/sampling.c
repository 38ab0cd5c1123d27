#include "command/sampling.h"

#include "lib/util/human.h"

char *luge_sampling_text(const struct luge_sampling_summary *sampling)
{
	if (!sampling->period_ns)
		return NULL;
	return luge_xasprintf("times are sampled every %s on average",
			      luge_human_duration(sampling->period_ns).text);
}

char *luge_starvation_text(const struct luge_sampling_summary *sampling)
{
	if (!luge_sampling_was_starved(sampling))
		return NULL;
	return luge_xasprintf(
		"the sampler was starved for %s, or %.0f%% of the sampled time, in %s gap%s of up to %s",
		luge_human_duration(sampling->gap_ns).text, 100 * luge_sampling_gap_share(sampling),
		luge_human_count(sampling->gap_count).text, luge_plural(sampling->gap_count),
		luge_human_duration(sampling->longest_gaps_ns[0]).text);
}

void luge_sampling_check_min_time(uint64_t resolution_ns, uint64_t min_ns)
{
	if (min_ns && min_ns < resolution_ns)
		luge_say(
			"warning: --min-time %s is under the %s that samples resolve, so it keeps short calls by chance; raise it, or record with --timed for the functions that matter",
			luge_human_duration(min_ns).text, luge_human_duration(resolution_ns).text);
}

void luge_sampling_add_field(const struct luge_sampling_summary *sampling,
			     struct luge_document *document)
{
	if (!sampling->period_ns) {
		luge_document_text(document, "sampling", NULL);
		return;
	}
	luge_document_object(document, "sampling");
	luge_document_number(document, "period_ns", sampling->period_ns);
	luge_document_number(document, "resolution_ns", luge_sampling_resolution_ns(sampling));
	luge_document_number(document, "samples", sampling->samples);
	luge_document_number(document, "gaps", sampling->gap_count);
	luge_document_number(document, "gap_ns", sampling->gap_ns);
	luge_document_number(document, "longest_gap_ns", sampling->longest_gaps_ns[0]);
	luge_document_flag(document, "starved", luge_sampling_was_starved(sampling));
	luge_document_end(document);
}

void luge_sampling_sum_cell(const struct luge_sampling_summary *sampling, struct luge_table *table,
			    bool is_sampled, uint64_t ns)
{
	luge_table_number(table, ns);
	if (is_sampled && luge_sampling_is_rough(sampling, ns))
		luge_table_mark_rough(table);
}
