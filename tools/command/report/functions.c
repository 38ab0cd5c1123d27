/* One row for each function, over the whole recording or in each thread. */
#include <stdlib.h>

#include "command/report/rows.h"
#include "lib/analysis/thread_profiles.h"

static const struct luge_table_column function_columns[] = {LUGE_ROW_COLUMNS("Function", "Self%")};

static const struct luge_table_column count_columns[] = {LUGE_ROW_COLUMNS("Function", "Calls%")};

static const struct luge_table_column thread_columns[] = {
	{"host", NULL, LUGE_CELL_TEXT},        {"pid", NULL, LUGE_CELL_NUMBER},
	{"tid", NULL, LUGE_CELL_NUMBER},       {"thread", NULL, LUGE_CELL_TEXT},
	LUGE_ROW_COLUMNS("Function", "Self%"),
};

void luge_report_functions(struct luge_report *report)
{
	bool has_times = luge_session_has_times(&report->session);
	struct luge_table table =
		has_times ? LUGE_TABLE_OF(function_columns) : LUGE_TABLE_OF(count_columns);
	struct luge_rows rows = luge_rows_by_function(report);

	if (!has_times)
		luge_table_hide_durations(&table);
	luge_report_add_fields(report);
	luge_report_add_closing(
		report, luge_rows_add_table(rows, has_times ? LUGE_SORT_SELF : LUGE_SORT_CALLS,
					    report, table, "functions"));
}

struct section {
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread;
	struct luge_rows rows;
};

/* The threads that have rows. */
struct threads_view {
	struct luge_report *report;
	struct section *threads;
	size_t count;
};

static struct threads_view gather_threads(struct luge_report *report)
{
	struct luge_thread_profiles profiles = {0};
	struct threads_view view = {.report = report};

	luge_report_check_read(
		report, luge_thread_profiles_read(&profiles, &report->session.reading, NULL));
	luge_report_note_overhead(report);
	view.threads = luge_xcalloc(profiles.threads.count, sizeof(*view.threads));
	for (size_t i = 0; i < profiles.threads.count; i++) {
		struct luge_thread_profile *profile = &profiles.threads.items[i];

		if (profile->functions.count)
			view.threads[view.count++] =
				(struct section){profile->trace, profile->thread,
						 luge_rows_take(&profile->functions, report)};
	}
	luge_thread_profiles_release(&profiles);
	return view;
}

static void release_threads(void *object)
{
	struct threads_view *view = object;

	for (size_t i = 0; i < view->count; i++)
		free(view->threads[i].rows.items);
	free(view->threads);
	free(view);
}

static void add_thread_rows(const struct threads_view *view, size_t index, struct luge_table *table)
{
	const struct section *section = &view->threads[index];

	for (size_t i = 0; i < section->rows.count; i++) {
		luge_table_shared_text(table, section->trace->host);
		luge_table_number(table, section->trace->process.pid);
		luge_table_number(table, section->thread->tid);
		luge_table_text(table, section->thread->name);
		luge_rows_add_cells(&section->rows, i, LUGE_SORT_SELF, view->report, table);
	}
}

static bool next_thread_rows(void *context, size_t *cursor, struct luge_table *table)
{
	const struct threads_view *view = context;

	if (*cursor == view->count)
		return false;
	add_thread_rows(view, (*cursor)++, table);
	return true;
}

static void add_thread_text(void *context, size_t index, struct luge_document *document)
{
	const struct threads_view *view = context;
	const struct section *section = &view->threads[index];
	struct luge_table table = LUGE_TABLE_OF(thread_columns);

	if (index)
		luge_document_gap(document);
	luge_document_heading(document, LUGE_STYLE_YELLOW, "Thread %u (%s) of process %u on %s",
			      section->thread->tid, section->thread->name,
			      section->trace->process.pid, section->trace->host);
	add_thread_rows(view, index, &table);
	luge_report_choose_columns(view->report, &table);
	luge_document_table(document, NULL, table, LUGE_IN_TEXT);
}

/* Text has a table for each thread, and the other formats have one for them all. */
void luge_report_threads(struct luge_report *report)
{
	struct threads_view *view = luge_xcalloc(1, sizeof(*view));
	struct luge_table table = LUGE_TABLE_OF(thread_columns);
	size_t left_out = 0;

	*view = gather_threads(report);
	luge_document_own(&report->document, view, release_threads);
	for (size_t i = 0; i < view->count; i++)
		left_out += luge_rows_select(&view->threads[i].rows, report);
	table.next_rows = next_thread_rows;
	table.context = view;
	luge_report_add_fields(report);
	luge_document_table(&report->document, "functions", table, LUGE_IN_JSON | LUGE_IN_CSV);
	luge_document_sections(&report->document, view->count, add_thread_text, view, LUGE_IN_TEXT);
	luge_report_add_closing(report, left_out);
}
