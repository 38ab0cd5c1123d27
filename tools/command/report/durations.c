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
	{"from_ns", "From", LUGE_CELL_DURATION},
	{"below_ns", "Below", LUGE_CELL_DURATION},
	{"calls", "Calls", LUGE_CELL_COUNT},
	{NULL, "Share", LUGE_CELL_PERCENT},
	{NULL, "So far", LUGE_CELL_PERCENT},
	{NULL, "Distribution", LUGE_CELL_NAME},
	LUGE_TIMING_COLUMN,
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

struct binning {
	const struct luge_histogram *histogram;
	unsigned bits;
	uint64_t resolution_ns; /* 0 if the durations are exact */
};

/* The calls that are too short to resolve share one bin, which ends where a bucket does. */
static struct duration_bin first_bin(const struct binning *binning)
{
	if (binning->histogram->min >= binning->resolution_ns)
		return bin_of(binning->histogram->min, binning->bits);
	return (struct duration_bin){
		0, bin_of(binning->resolution_ns - 1, LUGE_HISTOGRAM_ROW_BITS).last};
}

static struct duration_bin next_bin(const struct binning *binning, struct duration_bin bin)
{
	return (struct duration_bin){bin.last + 1, bin_of(bin.last + 1, binning->bits).last};
}

static uint64_t count_bins(const struct binning *binning)
{
	uint64_t count = 1;

	for (struct duration_bin bin = first_bin(binning); bin.last < binning->histogram->max;
	     count++)
		bin = next_bin(binning, bin);
	return count;
}

static uint64_t calls_in(const struct luge_histogram *histogram, struct duration_bin bin)
{
	return luge_histogram_count_up_to(histogram, bin.last) -
	       (bin.first ? luge_histogram_count_up_to(histogram, bin.first - 1) : 0);
}

static void add_row(struct luge_table *table, const struct binning *binning,
		    struct duration_bin bin, uint64_t tallest)
{
	const struct luge_histogram *histogram = binning->histogram;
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
	luge_table_shared_text(table, luge_timing_name(binning->resolution_ns));
}

/* Uses the finest bins of which there are no more than `max_bins`, or else powers of two. */
static void add_rows(struct luge_table *table, struct binning binning, uint64_t max_bins)
{
	uint64_t tallest = 1;
	uint64_t count;
	struct duration_bin bin;

	while ((count = count_bins(&binning)) > max_bins && binning.bits)
		binning.bits--;
	bin = first_bin(&binning);
	for (uint64_t i = 0; i < count; i++, bin = next_bin(&binning, bin))
		tallest = LUGE_MAX(tallest, calls_in(binning.histogram, bin));
	bin = first_bin(&binning);
	for (uint64_t i = 0; i < count; i++, bin = next_bin(&binning, bin))
		add_row(table, &binning, bin, tallest);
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
	struct binning binning = {.histogram = histogram, .bits = LUGE_HISTOGRAM_ROW_BITS};

	luge_report_add_subject(report, target, "Durations");
	if (report->is_subject_sampled)
		binning.resolution_ns = luge_sampling_resolution_ns(luge_report_sampling(report));
	if (histogram->count)
		add_rows(&table, binning,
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
