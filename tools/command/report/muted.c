/* A filter file that skips the functions that LUGE_BUDGET muted. */
#include "command/report/skip_list.h"
#include "command/report/view.h"

static bool is_listed(struct luge_session *session, size_t index)
{
	const struct luge_named_function *function = &session->recording.functions.items[index];

	return function->was_muted &&
	       luge_name_filter_selects(&session->selection.functions, function->symbol,
					function->module_path);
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
	out = luge_skip_list_open(report->filter_path, recording,
				  "The functions that LUGE_BUDGET muted");
	for (size_t i = 0; i < recording->functions.count; i++) {
		if (is_listed(session, i))
			luge_skip_list_add(out, &recording->functions.items[i], NULL);
	}
	luge_skip_list_close(count, " that the budget muted");
}
