/* How long one function's calls took, as a histogram. */
#include <stdlib.h>
#include <string.h>

#include "command/report/bins.h"
#include "command/report/view.h"
#include "lib/util/human.h"

enum {
	DEFAULT_MAX_BINS = 24,
	BAR_COLUMNS = 30,
};

static const struct luge_table_column columns[] = {
	{"from_ns", "From", LUGE_CELL_DURATION},
	{"below_ns", "Below", LUGE_CELL_DURATION},
	{"calls", "Calls", LUGE_CELL_COUNT},
	{NULL, "Share", LUGE_CELL_PERCENT},
	{NULL, "So far", LUGE_CELL_PERCENT},
	{NULL, "Distribution", LUGE_CELL_NAME},
	LUGE_TIMING_COLUMN,
};

static void add_rows(struct luge_table *table, const struct luge_histogram *histogram,
		     uint64_t resolution_ns, uint64_t max_bins)
{
	luge_bins bins = luge_bins_of(histogram, resolution_ns, max_bins);
	uint64_t tallest = 1, so_far = 0;

	for (size_t i = 0; i < bins.count; i++)
		tallest = LUGE_MAX(tallest, bins.items[i].calls);
	for (size_t i = 0; i < bins.count; i++) {
		const struct luge_bin *bin = &bins.items[i];
		char bar[BAR_COLUMNS + 1] = "";

		/* Rounded up, so that a bin with a single slow call is visible. */
		if (bin->calls)
			memset(bar, '#',
			       BAR_COLUMNS - (size_t)luge_scale(tallest - bin->calls, BAR_COLUMNS,
								tallest));
		so_far += bin->calls;
		luge_table_number(table, bin->first_ns);
		luge_table_number(table, bin->last_ns + 1);
		luge_table_number(table, bin->calls);
		luge_report_share_cell(table, bin->calls, histogram->count);
		luge_report_share_cell(table, so_far, histogram->count);
		luge_table_text(table, bar);
		luge_table_shared_text(table, luge_timing_name(resolution_ns));
	}
	free(bins.items);
}

static struct luge_figure figure_of(const struct luge_report *report,
				    const struct luge_histogram *histogram, unsigned percent,
				    uint64_t ns)
{
	struct luge_durations_extent extent = {histogram->count, histogram->min};

	if (report->is_subject_sampled &&
	    !luge_sampling_resolves(luge_report_sampling(report), extent, percent, ns))
		return (struct luge_figure){"-"};
	return luge_human_duration(ns);
}

static void add_summary(struct luge_report *report, const struct luge_histogram *histogram)
{
	static const unsigned percents[] = {50, 90, 99};
	struct luge_document *document = &report->document;

	if (!histogram->count) {
		luge_document_paragraph(
			document,
			"No call was recorded from start to end, so none has a duration.");
		return;
	}
	luge_document_paragraph(document, "Min %s",
				figure_of(report, histogram, 0, histogram->min).text);
	for (size_t i = 0; i < LUGE_COUNT_OF(percents); i++) {
		uint64_t ns = luge_histogram_percentile(histogram, percents[i]);

		luge_document_append(document, ", p%u %s", percents[i],
				     figure_of(report, histogram, percents[i], ns).text);
	}
	luge_document_append(document, ", max %s",
			     figure_of(report, histogram, 100, histogram->max).text);
}

static void add_histogram(struct luge_report *report, struct luge_target *target,
			  const struct luge_histogram *histogram)
{
	struct luge_table table = LUGE_TABLE_OF(columns);
	uint64_t resolution_ns = 0;

	luge_report_add_subject(report, target, "Durations");
	if (report->is_subject_sampled)
		resolution_ns = luge_sampling_resolution_ns(luge_report_sampling(report));
	add_rows(&table, histogram, resolution_ns,
		 report->limit == UINT64_MAX ? DEFAULT_MAX_BINS : report->limit);
	luge_report_add_fields(report);
	add_summary(report, histogram);
	luge_document_gap(&report->document);
	luge_report_add_table(report, "bins", table);
	luge_report_add_closing(report, 0);
}

void luge_report_histogram(struct luge_report *report)
{
	struct luge_flat_profile profile = {.grouping = LUGE_GROUP_TOGETHER};
	const struct luge_figures *figures;
	struct luge_target target;

	luge_report_read_subject(report, &target, &profile);
	figures = profile.groups.items;
	/* A profile's durations are by function, and include the calls that are left out. */
	if (figures->lacks_durations)
		luge_session_require(&report->session, LUGE_DATA_CALLS,
				     report->session.selection.inside.count
					     ? "a histogram of the calls that --inside keeps"
					     : "a histogram of the calls above --max-depth");
	add_histogram(report, &target, &figures->durations);
	luge_flat_profile_release(&profile);
	luge_target_release(&target);
}
