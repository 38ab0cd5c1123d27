/* Function coverage: the functions that were patched, and never called. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/report/view.h"
#include "lib/analysis/flat_profile.h"
#include "lib/analysis/labels.h"
#include "lib/util/human.h"
#include "names/symbol.h"

static const struct luge_table_column columns[] = {
	LUGE_NAME_COLUMNS,
	LUGE_ORIGIN_COLUMNS,
	LUGE_LABEL_COLUMNS,
	{NULL, "Never called", LUGE_CELL_NAME},
};

struct coverage {
	struct luge_flat_profile profile;
	LUGE_ARRAY(bool) is_listed;    /* by the recording's index */
	LUGE_ARRAY(uint32_t) uncalled; /* indexes */
	uint64_t called_count;
	uint64_t unknown_count;
};

static bool was_called(const struct coverage *coverage, uint32_t function)
{
	return function < coverage->profile.groups.count &&
	       coverage->profile.groups.items[function].seen;
}

static void add_function(struct coverage *coverage, struct luge_session *session, uint32_t index)
{
	const struct luge_named_function *function = &session->recording.functions.items[index];

	LUGE_RESERVE(&coverage->is_listed, (size_t)index + 1);
	if (coverage->is_listed.items[index] || was_called(coverage, index) ||
	    !luge_function_is_selected(&session->recording, &session->selection.functions,
				       function))
		return;
	coverage->is_listed.items[index] = true;
	*LUGE_PUSH(&coverage->uncalled) = index;
}

static void add_names(struct coverage *coverage, struct luge_session *session,
		      const struct luge_tracefile *trace, const struct luge_tracefile_names *names)
{
	for (uint32_t n = 0; n < names->record.function_count; n++) {
		uint32_t flags = names->functions[n].flags;

		if ((flags & LUGE_FUNCTION_SELECTED) && !(flags & LUGE_FUNCTION_NO_ENTRY) &&
		    luge_symbol_split(names->functions[n].symbol).clone != LUGE_CLONE_COLD)
			add_function(coverage, session,
				     luge_function_index(&session->recording, trace,
							 names->record.first_function + n));
	}
}

static void add_trace(struct coverage *coverage, struct luge_session *session,
		      struct luge_tracefile *trace)
{
	if (trace->overwritten_events)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"--never-called needs the whole run, and the ring of %s has overwritten a part; record with LUGE_MODE=count, profile or trace",
			trace->path);
	if (trace->has_call_filter)
		luge_fail(
			LUGE_EXIT_FAILURE,
			"--never-called needs every call, and %s is filtered by %s; record without that, or with LUGE_MODE=count",
			trace->path, luge_call_filter_text(trace));
	if (luge_tracefile_may_lack_calls(trace))
		luge_tracefile_warn(
			trace, "it lacks a part of the run, in which more may have been called");
	for (size_t i = 0; i < trace->names.count; i++)
		add_names(coverage, session, trace, &trace->names.items[i]);
}

/* A function can have been called while it was unpatched, so nothing is claimed of it. */
static void drop_partial(struct coverage *coverage, struct luge_session *session)
{
	struct luge_recording *recording = &session->recording;
	size_t kept = 0;

	for (size_t i = 0; i < coverage->uncalled.count; i++) {
		if (!recording->functions.items[coverage->uncalled.items[i]].is_partial)
			coverage->uncalled.items[kept++] = coverage->uncalled.items[i];
	}
	coverage->unknown_count = coverage->uncalled.count - kept;
	coverage->uncalled.count = kept;
}

static int by_module_and_label(const void *left, const void *right, void *context)
{
	const struct luge_report *report = context;
	const struct luge_named_function *functions = report->session.recording.functions.items;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = strcmp(functions[a].module, functions[b].module);

	return order ? order : strcmp(luge_report_label(report, a), luge_report_label(report, b));
}

static struct luge_table tabulate(struct luge_report *report, const struct coverage *coverage)
{
	struct luge_table table = LUGE_TABLE_OF(columns);
	uint32_t *functions = coverage->uncalled.items;

	if (functions)
		qsort_r(functions, coverage->uncalled.count, sizeof(*functions),
			by_module_and_label, report);
	for (size_t i = 0; functions && i < LUGE_MIN(coverage->uncalled.count, report->limit);
	     i++) {
		luge_report_name_cells(report, &table, functions[i]);
		luge_report_origin_cells(report, &table, functions[i]);
		luge_report_label_cells(report, &table, functions[i]);
		luge_table_shared_text(&table, luge_report_tagged_label(report, functions[i],
									(struct luge_total){0}));
		luge_report_note_shown(report, functions[i], (struct luge_total){0});
	}
	luge_report_choose_columns(report, &table);
	return table;
}

static uint64_t count_selected(const struct coverage *coverage)
{
	return coverage->called_count + coverage->uncalled.count + coverage->unknown_count;
}

/* Rounded down, so that only all of them is 100%. The text is to be freed. */
static char *describe(const struct coverage *coverage)
{
	uint64_t total = count_selected(coverage);
	char unknown[64] = "";
	unsigned permille = total ? (unsigned)(coverage->called_count * 1000 / total) : 0;

	if (coverage->unknown_count)
		snprintf(unknown, sizeof(unknown), ", and %s more may have been",
			 luge_human_count(coverage->unknown_count).text);
	return luge_xasprintf("%s of %s function%s called (%u.%u%%)%s",
			      luge_human_count(coverage->called_count).text,
			      luge_human_count(total).text, luge_plural(total), permille / 10,
			      permille % 10, unknown);
}

static void add_coverage(struct luge_report *report, const struct coverage *coverage)
{
	struct luge_document *document = &report->document;
	char *summary = describe(coverage);

	luge_session_add_fields(&report->session, document);
	luge_document_number(document, "functions_selected", count_selected(coverage));
	luge_document_number(document, "functions_called", coverage->called_count);
	luge_document_number(document, "functions_unknown", coverage->unknown_count);
	luge_document_table(document, "never_called", tabulate(report, coverage),
			    coverage->uncalled.count ? LUGE_IN_ALL : LUGE_IN_JSON | LUGE_IN_CSV);
	if (coverage->uncalled.count)
		luge_document_gap(document);
	luge_document_paragraph(document, "Coverage: %s.", summary);
	if (report->has_inlined_tags)
		luge_document_line(document, "A function marked" LUGE_INLINED_TAG
					     " may have run where it is inlined.");
	report->csv_note = luge_xasprintf("coverage: %s", summary);
	free(summary);
}

void luge_report_never_called(struct luge_report *report)
{
	struct luge_session *session = &report->session;
	struct coverage coverage = {0};

	luge_session_profile(session, &coverage.profile);
	for (uint32_t i = 0; i < coverage.profile.groups.count; i++)
		coverage.called_count += was_called(&coverage, i);
	for (size_t i = 0; i < session->recording.traces.count; i++) {
		struct luge_tracefile *trace = &session->recording.traces.items[i];

		if (luge_selection_has_process(&session->selection, trace))
			add_trace(&coverage, session, trace);
	}
	drop_partial(&coverage, session);
	luge_labels_assign(&session->recording);
	add_coverage(report, &coverage);
	luge_flat_profile_release(&coverage.profile);
	free(coverage.is_listed.items);
	free(coverage.uncalled.items);
}
