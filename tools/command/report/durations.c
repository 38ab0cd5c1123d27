/* How long one function's calls took, as a histogram. */
#include <string.h>

#include "command/report/view.h"
#include "lib/analysis/histogram.h"
#include "lib/util/human.h"

enum {
	DEFAULT_MAX_BINS = 24,
	BAR_COLUMNS = 30,
};

static const struct luge_table_column columns[] = {
	{"from_ns", "From", LUGE_CELL_DURATION}, {"below_ns", "Below", LUGE_CELL_DURATION},
	{"calls", "Calls", LUGE_CELL_COUNT},     {NULL, "Share", LUGE_CELL_PERCENT},
	{NULL, "So far", LUGE_CELL_PERCENT},     {NULL, "Distribution", LUGE_CELL_NAME},
};

/*
 * Bins split each power of two into 2^bits equal parts. Their ends are thus ends of the histogram's
 * buckets too, and their counts are exact.
 */
struct duration_bin {
	uint64_t first;
	uint64_t last;
};

static struct duration_bin bin_of(uint64_t value, unsigned bits)
{
	uint64_t power = UINT64_C(1) << (63 - __builtin_clzll(value | 1));
	uint64_t width = LUGE_MAX(power >> bits, 1);
	uint64_t first = luge_align_down(value, width);

	return (struct duration_bin){first, first + width - 1};
}

static uint64_t count_bins(const struct luge_histogram *histogram, unsigned bits)
{
	uint64_t count = 1;

	for (struct duration_bin bin = bin_of(histogram->min, bits); bin.last < histogram->max;
	     count++)
		bin = bin_of(bin.last + 1, bits);
	return count;
}

static uint64_t calls_in(const struct luge_histogram *histogram, struct duration_bin bin)
{
	return luge_histogram_count_up_to(histogram, bin.last) -
	       (bin.first ? luge_histogram_count_up_to(histogram, bin.first - 1) : 0);
}

static void add_row(struct luge_table *table, const struct luge_histogram *histogram,
		    struct duration_bin bin, uint64_t tallest)
{
	uint64_t calls = calls_in(histogram, bin);
	char bar[BAR_COLUMNS + 1] = "";

	/* Rounded up, so that a bin with a single slow call is visible. */
	if (calls)
		memset(bar, '#',
		       BAR_COLUMNS - (size_t)luge_scale(tallest - calls, BAR_COLUMNS, tallest));
	luge_table_number(table, bin.first);
	luge_table_number(table, bin.last + 1);
	luge_table_number(table, calls);
	luge_report_share_cell(table, calls, histogram->count);
	luge_report_share_cell(table, luge_histogram_count_up_to(histogram, bin.last),
			       histogram->count);
	luge_table_text(table, bar);
}

/* Uses the finest bins of which there are no more than `max_bins`, or else powers of two. */
static void add_rows(struct luge_table *table, const struct luge_histogram *histogram,
		     uint64_t max_bins)
{
	unsigned bits = LUGE_HISTOGRAM_ROW_BITS;
	uint64_t tallest = 1;
	uint64_t count;
	struct duration_bin bin;

	while ((count = count_bins(histogram, bits)) > max_bins && bits)
		bits--;
	bin = bin_of(histogram->min, bits);
	for (uint64_t i = 0; i < count; i++, bin = bin_of(bin.last + 1, bits))
		tallest = LUGE_MAX(tallest, calls_in(histogram, bin));
	bin = bin_of(histogram->min, bits);
	for (uint64_t i = 0; i < count; i++, bin = bin_of(bin.last + 1, bits))
		add_row(table, histogram, bin, tallest);
}

static void add_summary(struct luge_document *document, const struct luge_histogram *histogram)
{
	if (histogram->count)
		luge_document_paragraph(
			document, "Min %s, p50 %s, p90 %s, p99 %s, max %s",
			luge_human_duration(histogram->min).text,
			luge_human_duration(luge_histogram_percentile(histogram, 50)).text,
			luge_human_duration(luge_histogram_percentile(histogram, 90)).text,
			luge_human_duration(luge_histogram_percentile(histogram, 99)).text,
			luge_human_duration(histogram->max).text);
	else
		luge_document_paragraph(
			document,
			"No call was recorded from start to end, so none has a duration.");
	luge_document_gap(document);
}

static void add_histogram(struct luge_report *report, struct luge_target *target,
			  const struct luge_histogram *histogram)
{
	struct luge_table table = LUGE_TABLE_OF(columns);

	if (histogram->count)
		add_rows(&table, histogram,
			 report->limit == UINT64_MAX ? DEFAULT_MAX_BINS : report->limit);
	luge_report_add_subject(report, target, "Durations");
	luge_report_add_fields(report);
	add_summary(&report->document, histogram);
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
