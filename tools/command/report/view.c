#include "command/report/view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/overhead.h"
#include "lib/analysis/labels.h"
#include "lib/analysis/overhead.h"
#include "lib/recording/recording.h"
#include "lib/render/terminal.h"
#include "lib/util/human.h"

enum {
	MAX_SUBJECT_NAMES = 5
};

static bool has_event_costs(const struct luge_session *session)
{
	for (size_t i = 0; i < session->recording.traces.count; i++) {
		const struct luge_tracefile *trace = &session->recording.traces.items[i];

		if (!trace->event_ps && luge_selection_has_process(&session->selection, trace))
			return false;
	}
	return luge_session_has_times(session);
}

void luge_report_walk(struct luge_report *report, struct luge_visitor *visitor)
{
	luge_session_walk(&report->session, visitor);
	report->labels = luge_labels_make(&report->session.recording);
	report->has_event_costs = has_event_costs(&report->session);
}

const char *luge_report_label(const struct luge_report *report, uint32_t function)
{
	return function == LUGE_NO_FUNCTION ? "(no traced caller)" : report->labels[function];
}

static const struct luge_named_function *named(const struct luge_report *report, uint32_t function)
{
	static const struct luge_named_function nameless;

	return function == LUGE_NO_FUNCTION ? &nameless
					    : &report->session.recording.functions.items[function];
}

bool luge_report_is_partial(const struct luge_report *report, uint32_t function)
{
	return named(report, function)->is_partial;
}

void luge_report_name_cells(struct luge_report *report, struct luge_table *table, uint32_t function)
{
	luge_table_text(table, named(report, function)->name);
	luge_table_text(table, named(report, function)->module);
}

static void origin_cells(struct luge_report *report, struct luge_table *table, uint32_t function,
			 const char *label, const char *tag, size_t indent)
{
	struct luge_recording *recording = &report->session.recording;
	struct luge_source source = {0};
	char *tagged = luge_xasprintf(
		"%s%s%s", label, luge_report_is_partial(report, function) ? LUGE_PARTIAL_TAG : "",
		tag);
	char *place = NULL;

	/* Reading DWARF is slow, so it is done only for what will be shown. */
	if (function != LUGE_NO_FUNCTION && report->format != LUGE_FORMAT_TEXT)
		source = luge_function_source(recording, function);
	else if (function != LUGE_NO_FUNCTION && report->with_source)
		place = luge_label_source(recording, function);

	luge_table_text(table, named(report, function)->symbol);
	luge_table_text(table, source.file);
	luge_table_number_if(table, source.file, source.line);
	luge_table_text(table, named(report, function)->module);
	luge_table_text(table, place);
	luge_table_indented(table, tagged, indent);
	free(tagged);
	free(place);
}

void luge_report_origin_cells(struct luge_report *report, struct luge_table *table,
			      uint32_t function, const char *label, size_t indent)
{
	origin_cells(report, table, function, label, "", indent);
}

void luge_report_timed_origin_cells(struct luge_report *report, struct luge_table *table,
				    uint32_t function, const char *label, size_t indent,
				    struct luge_total total)
{
	uint64_t tracer_ns = luge_tracer_ns(total.tracer_ps, total.ns);
	bool is_mostly_tracer = report->has_event_costs && tracer_ns > total.ns / 2;

	origin_cells(report, table, function, label, is_mostly_tracer ? LUGE_TRACER_TAG : "",
		     indent);
	luge_table_number_if(table, report->has_event_costs, tracer_ns);
	luge_table_number(table, is_mostly_tracer);
	report->has_tracer_tags |= is_mostly_tracer;
}

void luge_report_share_cell(struct luge_table *table, uint64_t part, uint64_t whole)
{
	if (whole)
		luge_table_percent(table, 100 * (double)part / (double)whole);
	else
		luge_table_absent(table);
}

void luge_report_print_subject(struct luge_report *report, struct luge_target *target,
			       const char *what)
{
	size_t matched = 0;

	for (uint32_t function = 0; report->labels[function]; function++)
		report->is_subject_partial |= luge_report_is_partial(report, function) &&
					      luge_target_matches(target, function);
	if (report->format != LUGE_FORMAT_TEXT)
		return;
	for (uint32_t function = 0; report->labels[function]; function++) {
		const char *lead = matched ? "and" : what;
		const char *tag = luge_report_is_partial(report, function) ? LUGE_PARTIAL_TAG : "";
		char *name;

		if (!luge_target_matches(target, function) || ++matched > MAX_SUBJECT_NAMES)
			continue;
		name = luge_fit_name(report->labels[function],
				     luge_terminal_columns() - strlen(what) - strlen(" of ") -
					     strlen(tag));
		printf("%*s of %s%s\n", (int)strlen(what), lead, name, tag);
		free(name);
	}
	if (matched > MAX_SUBJECT_NAMES)
		printf("%*s of %zu more\n", (int)strlen(what), "and", matched - MAX_SUBJECT_NAMES);
	putchar('\n');
}

static bool has_several_modules(const struct luge_recording *recording)
{
	for (size_t i = 1; i < recording->functions.count; i++) {
		if (strcmp(recording->functions.items[i].module,
			   recording->functions.items[0].module))
			return true;
	}
	return false;
}

void luge_report_print_text(const struct luge_report *report, struct luge_table *table)
{
	static const char *const spare_titles[] = {"Min", "p90", "Max", "Module",
						   "p50", "p99", NULL};
	static const char *const sorted_titles[LUGE_SORT_NAME + 1] = {
		[LUGE_SORT_MIN] = "Min", [LUGE_SORT_P50] = "p50", [LUGE_SORT_P90] = "p90",
		[LUGE_SORT_P99] = "p99", [LUGE_SORT_MAX] = "Max",
	};

	table->spare_titles = spare_titles;
	table->kept_title = sorted_titles[report->sort];
	if (!report->with_source)
		luge_table_hide(table, "Source");
	if (!has_several_modules(&report->session.recording))
		luge_table_hide(table, "Module");
	luge_table_print_text(table);
}

void luge_report_open_json(const struct luge_report *report, struct luge_json *json)
{
	luge_session_open_json(&report->session, json);
	luge_overhead_print_json(&report->session, json);
	if (report->function)
		luge_json_bool(json, "muted", report->is_subject_partial);
}

void luge_report_print(const struct luge_report *report, struct luge_table *table, const char *key,
		       uint64_t rows_left_out)
{
	struct luge_json json;

	if (report->format == LUGE_FORMAT_JSON) {
		luge_report_open_json(report, &json);
		luge_table_print_json(table, &json, key);
		luge_json_close(&json, '}');
	} else if (report->format == LUGE_FORMAT_CSV) {
		luge_table_print_csv(table);
	} else {
		luge_report_print_text(report, table);
		luge_report_print_closing(report, rows_left_out);
	}
}

void luge_report_print_closing(const struct luge_report *report, uint64_t rows_left_out)
{
	const struct luge_walk_totals *totals = &report->session.totals;
	bool has_times = luge_session_has_times(&report->session);
	uint64_t off_ns = report->session.off_ns;

	printf("\n%s%s call%s", luge_style(LUGE_STYLE_DIM), luge_human_count(totals->calls).text,
	       luge_plural(totals->calls));
	if (has_times)
		printf(" in %s thread%s", luge_human_count(totals->threads).text,
		       luge_plural(totals->threads));
	putchar('.');
	if (rows_left_out)
		printf(" --limit leaves out %s row%s.", luge_human_count(rows_left_out).text,
		       luge_plural(rows_left_out));
	if (off_ns)
		printf(" Recording was stopped for %s of the run.",
		       luge_human_duration(off_ns).text);
	if (totals->unplaced_calls)
		printf("\nThe tree had no room for %s call%s; raise LUGE_MAX_PATHS.",
		       luge_human_count(totals->unplaced_calls).text,
		       luge_plural(totals->unplaced_calls));
	if (has_times) {
		printf("\nThe times leave out %s that the agent paused threads for.",
		       luge_human_duration(totals->paused_ns).text);
		luge_overhead_print(&report->session);
		if (report->has_tracer_tags)
			fputs("\nA * marks a total that is mostly the tracer's own time.", stdout);
		fputs("\nSelf time includes waiting and untraced callees.", stdout);
	} else {
		fputs("\nCounts have no times; LUGE_MODE=profile records those too.", stdout);
	}
	puts(luge_style(LUGE_STYLE_PLAIN));
}
