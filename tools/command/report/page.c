#include "command/report/page.h"

#include <stdlib.h>

#include "command/page/flame.h"
#include "command/report/bins.h"

enum {
	MAX_BINS = 32,
	MAX_HISTOGRAMS = 16 * 1024,
	HISTOGRAM_BYTES = 1000 * 1000,
};

/* The build makes it from the files that meson.build lists. */
extern const unsigned char luge_report_script[];

void luge_report_page_open(struct luge_page *page, const struct luge_command *command)
{
	luge_page_open(page, command, luge_report_script);
}

/* The series are the kinds of time, in their order. Without waits there is only wall time. */
static void add_flame(struct luge_page *page, struct luge_session *session)
{
	enum luge_time last = luge_session_has_waits(session) ? LUGE_TIME_OFF_CPU : LUGE_TIME_WALL;
	struct luge_reading again = luge_reading_like(&session->reading);
	struct luge_flame flame = {0};
	struct luge_tree tree = {0};

	luge_check_memory(luge_tree_read(&tree, &again, false));
	for (enum luge_time time = LUGE_TIME_WALL; time <= last; time++)
		luge_flame_add(&flame, time,
			       (struct luge_flame_source){&session->recording, &tree, time});
	luge_tree_release(&tree);
	luge_findings_release(&again.findings);
	luge_flame_finish(&flame, page, LUGE_PAGE_VIEW_BYTES - HISTOGRAM_BYTES);
}

/* The edges of the bins and their calls in turn, or null if the durations are not all known. */
static void add_histogram(const struct luge_report *report, uint32_t function,
			  struct luge_document *document)
{
	const struct luge_figures *figures = &report->profile.groups.items[function];
	bool is_sampled = luge_report_is_sampled(report, function);
	luge_bins bins;

	if (figures->lacks_durations) {
		luge_document_text(document, NULL, NULL);
		return;
	}
	bins = luge_bins_of(&figures->durations, is_sampled ? report->session.resolution_ns : 0,
			    MAX_BINS);
	luge_document_array(document, NULL);
	for (size_t i = 0; i < bins.count; i++) {
		if (!i)
			luge_document_number(document, NULL, bins.items[i].first_ns);
		luge_document_number(document, NULL, bins.items[i].calls);
		luge_document_number(document, NULL, bins.items[i].last_ns + 1);
	}
	luge_document_end(document);
	free(bins.items);
}

static void add_histograms(struct luge_page *page, const struct luge_report *report)
{
	size_t count = LUGE_MIN(report->row_functions.count, MAX_HISTOGRAMS);
	struct luge_document document = {0};

	do {
		luge_document_array(&document, "rows");
		for (size_t i = 0; i < count; i++)
			add_histogram(report, report->row_functions.items[i], &document);
		luge_document_end(&document);
		count = count * 2 / 3;
	} while (!luge_page_try_part(page, "histograms", &document, HISTOGRAM_BYTES));
}

void luge_report_page_fill(struct luge_page *page, struct luge_report *report, bool has_flame)
{
	struct luge_session *session = &report->session;
	bool has_times = luge_session_has_times(session);
	struct luge_document view = {0};

	luge_page_add_origin(page, "origin", &session->recording, &session->selection);
	luge_page_add_answer(page, &report->document);
	luge_document_flag(&view, "hasTimes", has_times);
	luge_document_flag(&view, "hasFlame", has_flame);
	luge_document_number(&view, "series", session->selection.time);
	luge_page_add_part(page, "view", &view);
	if (has_times && has_flame)
		add_flame(page, session);
	if (has_times && report->profile.groups.count)
		add_histograms(page, report);
}
