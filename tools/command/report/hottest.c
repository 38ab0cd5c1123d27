/* A filter file that skips the functions with the most calls, since overhead grows with calls. */
#include <stdlib.h>

#include "command/data_warnings.h"
#include "command/filter_output.h"
#include "command/report/rows.h"
#include "lib/util/human.h"
#include "lib/write/output.h"

/* Returns how many calls the rows have. */
static uint64_t put_rows(const struct luge_recording *recording, const struct luge_rows *rows,
			 FILE *out)
{
	uint64_t calls = 0;

	for (const struct luge_row *row = rows->items; row < rows->items + rows->count; row++) {
		uint64_t count = row->figures[LUGE_SORT_CALLS];
		char *remark = luge_xasprintf(
			"%s call%s%s", luge_human_count(count).text, luge_plural(count),
			recording->functions.items[row->function].is_partial ? LUGE_PARTIAL_TAG
									     : "");

		luge_filter_output_skip(out, &recording->functions.items[row->function], remark);
		free(remark);
		calls += count;
	}
	return calls;
}

void luge_report_hottest(struct luge_report *report)
{
	const struct luge_recording *recording = &report->session.recording;
	struct luge_rows rows = luge_rows_by_function(report);
	uint64_t calls;
	char *share;

	if (!rows.profile[LUGE_SORT_CALLS])
		luge_fail(
			LUGE_EXIT_FAILURE,
			"there are no calls to choose from; check the selection, and see luge info");
	luge_rows_select(&rows, report);
	calls = put_rows(recording, &rows,
			 luge_filter_output_open(report->filter_path, recording,
						 "The functions with the most calls",
						 LUGE_FILTER_SKIP));
	share = luge_xasprintf(", with %.1f%% of the calls",
			       100 * (double)calls / (double)rows.profile[LUGE_SORT_CALLS]);
	luge_filter_output_close_skips(rows.count, share);
	free(share);
	free(rows.items);
}
