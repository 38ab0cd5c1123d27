/* A filter file that skips the functions that LUGE_BUDGET muted. */
#include "command/filter_output.h"
#include "command/report/view.h"

static bool is_listed(struct luge_session *session, size_t index)
{
	const struct luge_named_function *function = &session->recording.functions.items[index];

	return function->was_muted &&
	       luge_function_is_selected(&session->recording, &session->selection.functions,
					 function);
}

void luge_report_muted(struct luge_report *report)
{
	struct luge_session *session = &report->session;
	struct luge_recording *recording = &session->recording;
	size_t count = 0;
	FILE *out;

	luge_recording_mark_partial(recording, &session->selection);
	for (size_t i = 0; i < recording->functions.count; i++)
		count += is_listed(session, i);
	if (!count)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"no selected function was muted; record with --budget, or choose by calls with --hottest");
	out = luge_filter_output_open(report->filter_path, recording,
				      "The functions that LUGE_BUDGET muted", LUGE_FILTER_SKIP);
	for (size_t i = 0; i < recording->functions.count; i++) {
		if (is_listed(session, i))
			luge_filter_output_skip(out, &recording->functions.items[i], NULL);
	}
	luge_filter_output_close_skips(count, " that the budget muted");
}
