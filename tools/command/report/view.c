#include "command/report/view.h"

#include <stdlib.h>
#include <string.h>

#include "command/data_warnings.h"
#include "command/overhead.h"
#include "command/time_kind.h"
#include "lib/analysis/labels.h"
#include "lib/analysis/overhead.h"
#include "lib/recording/recording.h"

enum {
	MAX_SUBJECT_NAMES = 5
};

/* What is looked up for a function's first row, and kept for its others. */
struct luge_shown_function {
	char *label;        /* tagged if it is partial; NULL until the first row */
	char *tracer_label; /* with LUGE_TRACER_TAG too */
	char *aliases;
	char *muted_callees;
	enum luge_inlined inlined;
	char *place;
	struct luge_source source;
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

void luge_report_check_read(struct luge_report *report, int error)
{
	luge_reading_check(&report->session.reading, error);
	luge_labels_assign(&report->session.recording);
	report->has_event_costs = has_event_costs(&report->session);
}

void luge_report_note_distortion(struct luge_report *report, struct luge_distortion distortion)
{
	/* The tracer's time is CPU time, so it distorts no off-CPU figure. */
	if (!report->has_event_costs || report->session.selection.time == LUGE_TIME_OFF_CPU)
		return;
	report->distortion = luge_distortion_warning_of(&report->session, distortion);
	luge_distortion_warning_add_text(&report->distortion, &report->document);
	if (report->format != LUGE_FORMAT_TEXT)
		luge_distortion_warning_say(&report->distortion);
}

void luge_report_note_overhead(struct luge_report *report)
{
	struct luge_overhead overhead = luge_overhead_of(&report->session.reading);

	luge_report_note_distortion(
		report, luge_distortion_of_run(&overhead, luge_report_sampling(report)->period_ns));
}

void luge_report_read_subject(struct luge_report *report, struct luge_target *target,
			      struct luge_flat_profile *profile)
{
	luge_target_init(target, &report->session.recording, report->function);
	luge_report_check_read(
		report, luge_flat_profile_read(profile, &report->session.reading, &target->filter));
	if (!profile->has_calls && luge_session_hides(&report->session, target->filter.patterns))
		luge_fail(LUGE_EXIT_FAILURE,
			  "no selected call matches '%s'; library calls need --libcalls",
			  report->function);
	if (!profile->has_calls)
		luge_target_fail(target);
	luge_report_note_overhead(report);
}

void luge_report_release(struct luge_report *report)
{
	for (size_t i = 0; i < report->shown.capacity; i++) {
		free(report->shown.items[i].label);
		free(report->shown.items[i].tracer_label);
		free(report->shown.items[i].place);
		free(report->shown.items[i].aliases);
		free(report->shown.items[i].muted_callees);
	}
	free(report->shown.items);
	luge_distortion_warning_release(&report->distortion);
	free(report->csv_note);
	luge_flat_profile_release(&report->profile);
	free(report->row_functions.items);
}

const char *luge_report_label(const struct luge_report *report, uint32_t function)
{
	return function == LUGE_NO_FUNCTION
		       ? "(no traced caller)"
		       : luge_function_label(&report->session.recording.functions.items[function]);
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

bool luge_report_is_sampled(const struct luge_report *report, uint32_t function)
{
	return report->function ? report->is_subject_sampled
				: luge_function_is_sampled(&report->session.recording,
							   named(report, function));
}

void luge_report_name_cells(struct luge_report *report, struct luge_table *table, uint32_t function)
{
	luge_table_shared_text(table, named(report, function)->name);
	luge_table_shared_text(table, named(report, function)->module);
}

static const char *partial_tag(const struct luge_report *report, uint32_t function)
{
	return luge_report_is_partial(report, function) ? LUGE_PARTIAL_TAG : "";
}

static const struct luge_shown_function *look_up(struct luge_report *report, uint32_t function)
{
	struct luge_recording *recording = &report->session.recording;
	size_t index = function == LUGE_NO_FUNCTION ? 0 : (size_t)function + 1;
	struct luge_shown_function *shown;
	char *absorbed = NULL;

	LUGE_RESERVE(&report->shown, index + 1);
	shown = &report->shown.items[index];
	if (shown->label)
		return shown;
	/* Reading DWARF is slow, so it is done only for what will be shown. */
	if (function != LUGE_NO_FUNCTION) {
		shown->inlined = luge_function_inlined(recording, function);
		shown->muted_callees = luge_label_muted_callees(recording, function, SIZE_MAX);
		absorbed = luge_muted_callees_tag(recording, function);
		shown->aliases = luge_label_aliases(named(report, function)->symbol,
						    named(report, function)->has_aliases);
	}
	shown->label =
		luge_xasprintf("%s%s%s%s", luge_report_label(report, function),
			       partial_tag(report, function), absorbed ? absorbed : "",
			       shown->inlined == LUGE_INLINED_SOMEWHERE ? LUGE_INLINED_TAG : "");
	free(absorbed);
	shown->tracer_label = luge_xasprintf("%s" LUGE_TRACER_TAG, shown->label);
	if (function != LUGE_NO_FUNCTION && report->format != LUGE_FORMAT_TEXT)
		shown->source = luge_function_source(recording, function);
	else if (function != LUGE_NO_FUNCTION && report->with_source)
		shown->place = luge_label_source(recording, function);
	return shown;
}

void luge_report_origin_cells(struct luge_report *report, struct luge_table *table,
			      uint32_t function)
{
	const struct luge_shown_function *shown = look_up(report, function);

	luge_table_shared_text(table, named(report, function)->symbol);
	luge_table_shared_text(table, shown->source.file);
	luge_table_number_if(table, shown->source.file, shown->source.line);
	luge_table_shared_text(table, named(report, function)->module);
	luge_table_shared_text(table, shown->place);
}

void luge_report_label_cells(struct luge_report *report, struct luge_table *table,
			     uint32_t function)
{
	const struct luge_shown_function *shown = look_up(report, function);

	luge_table_shared_text(table, luge_function_label(named(report, function)));
	luge_table_shared_text(table, shown->aliases);
	luge_table_number_if(table, shown->inlined != LUGE_INLINED_UNKNOWN,
			     shown->inlined == LUGE_INLINED_SOMEWHERE);
	luge_table_shared_text(table, shown->muted_callees);
}

static bool is_mostly_tracer(const struct luge_report *report, struct luge_total total)
{
	return report->has_event_costs && luge_tracer_ns(total.tracer_ps, total.ns) > total.ns / 2;
}

void luge_report_tracer_cells(const struct luge_report *report, struct luge_table *table,
			      struct luge_total total)
{
	luge_table_number_if(table, report->has_event_costs,
			     luge_tracer_ns(total.tracer_ps, total.ns));
	luge_table_number(table, is_mostly_tracer(report, total));
}

void luge_report_wait_cells(const struct luge_report *report, struct luge_table *table,
			    struct luge_time_split self, struct luge_total total)
{
	luge_time_split_cells(&report->session, table, self);
	luge_table_number_if(table, luge_session_has_times(&report->session), total.is_lower_bound);
}

void luge_report_total_cell(const struct luge_report *report, struct luge_table *table,
			    uint32_t function, struct luge_total total)
{
	luge_sampling_sum_cell(luge_report_sampling(report), table,
			       luge_report_is_sampled(report, function), total.ns);
	if (total.is_lower_bound)
		luge_table_mark_lower_bound(table);
}

void luge_report_note_self(struct luge_report *report, struct luge_time_split self)
{
	luge_time_split_add(&report->all_self, self);
	if (self.wall_ns > report->largest_self.wall_ns)
		report->largest_self = self;
}

void luge_report_note_shown(struct luge_report *report, uint32_t function, struct luge_total total)
{
	report->has_muted_callees |= !!look_up(report, function)->muted_callees;
	report->has_inlined_tags |= look_up(report, function)->inlined == LUGE_INLINED_SOMEWHERE;
	report->has_tracer_tags |= is_mostly_tracer(report, total);
	report->has_lower_bounds |= total.is_lower_bound;
}

const char *luge_report_tagged_label(struct luge_report *report, uint32_t function,
				     struct luge_total total)
{
	const struct luge_shown_function *shown = look_up(report, function);

	return is_mostly_tracer(report, total) ? shown->tracer_label : shown->label;
}

void luge_report_share_cell(struct luge_table *table, uint64_t part, uint64_t whole)
{
	if (whole)
		luge_table_percent(table, 100 * (double)part / (double)whole);
	else
		luge_table_absent(table);
}

void luge_report_add_subject(struct luge_report *report, struct luge_target *target,
			     const char *what)
{
	struct luge_document *document = &report->document;
	int width = (int)strlen(what);
	size_t matched = 0;

	for (uint32_t function = 0; function < report->session.recording.functions.count;
	     function++) {
		const char *tag = partial_tag(report, function);

		if (!luge_target_matches(target, function))
			continue;
		report->is_subject_partial |= luge_report_is_partial(report, function);
		report->is_subject_sampled |= luge_function_is_sampled(&report->session.recording,
								       named(report, function));
		if (++matched > MAX_SUBJECT_NAMES)
			continue;
		luge_document_paragraph(document, "%*s of ", width, matched > 1 ? "and" : what);
		luge_document_append_name(document, luge_report_label(report, function),
					  strlen(what) + strlen(" of ") + strlen(tag), 1);
		luge_document_append(document, "%s", tag);
	}
	if (matched > MAX_SUBJECT_NAMES)
		luge_document_paragraph(document, "%*s of %zu more", width, "and",
					matched - MAX_SUBJECT_NAMES);
	luge_document_gap(document);
}

void luge_report_add_fields(struct luge_report *report)
{
	luge_session_add_fields(&report->session, &report->document);
	luge_time_add_field(report->session.selection.time, &report->document);
	luge_document_number_if(&report->document, "unmeasured_ns",
				luge_session_has_waits(&report->session),
				luge_session_totals(&report->session)->unmeasured_ns);
	luge_overhead_add_field(&report->session, &report->document);
	luge_distortion_warning_add_field(&report->distortion, &report->document);
	if (report->function)
		luge_document_flag(&report->document, "muted", report->is_subject_partial);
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

void luge_report_choose_columns(const struct luge_report *report, struct luge_table *table)
{
	static const char *const spare_titles[] = {"Min", "p90",      "Max",     "CPU", "Module",
						   "p50", "Runnable", "Blocked", "p99", NULL};
	static const char *const sorted_titles[LUGE_SORT_NAME + 1] = {
		[LUGE_SORT_MIN] = "Min", [LUGE_SORT_P50] = "p50", [LUGE_SORT_P90] = "p90",
		[LUGE_SORT_P99] = "p99", [LUGE_SORT_MAX] = "Max",
	};

	table->spare_titles = spare_titles;
	table->kept_title = sorted_titles[report->sort];
	luge_time_split_hide(&report->session, table, "");
	if (!report->with_source)
		luge_table_hide(table, "Source");
	if (!has_several_modules(&report->session.recording))
		luge_table_hide(table, "Module");
}

void luge_report_add_table(struct luge_report *report, const char *key, struct luge_table table)
{
	luge_report_choose_columns(report, &table);
	luge_document_table(&report->document, key, table, LUGE_IN_ALL);
}
