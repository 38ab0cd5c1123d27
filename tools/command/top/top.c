#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/data_warnings.h"
#include "command/sampling.h"
#include "command/time_kind.h"
#include "command/top/measure.h"
#include "command/top/screen.h"
#include "lib/analysis/labels.h"
#include "lib/process/attach.h"
#include "lib/render/terminal.h"
#include "lib/util/files.h"
#include "lib/util/human.h"
#include "lib/util/now.h"

/* Both in the order of enum luge_rate, and then the name. */
#define SORT_CHOICES "calls|self|total|p50|p99|name"
static const char sort_keys[] = "cst59n";

#define MIN_INTERVAL_NS (LUGE_NS_PER_SECOND / 1000)
#define MAX_INTERVAL_NS (LUGE_NS_PER_SECOND * 3600)

enum {
	SORT_BY_NAME = LUGE_RATE_COUNT,
	SORT_UNSET,
};

static const struct luge_table_column columns[] = {
	[LUGE_RATE_CALLS] = {"calls_per_second", "Calls/s", LUGE_CELL_COUNT},
	[LUGE_RATE_SELF] = {"self_ns_per_second", "Self/s", LUGE_CELL_DURATION},
	[LUGE_RATE_TOTAL] = {"total_ns_per_second", "Total/s", LUGE_CELL_DURATION},
	[LUGE_RATE_P50] = {"p50_ns", "p50", LUGE_CELL_DURATION},
	[LUGE_RATE_P99] = {"p99_ns", "p99", LUGE_CELL_DURATION},
	[SORT_BY_NAME] = {NULL, "Function", LUGE_CELL_NAME},
	LUGE_SPLIT_TITLES("/s"),
	{"name", NULL, LUGE_CELL_TEXT},
	{"module", "Module", LUGE_CELL_TEXT},
	{"muted", NULL, LUGE_CELL_FLAG},
	{"timing", NULL, LUGE_CELL_TEXT},
	LUGE_SPLIT_KEYS("_per_second"),
	{"label", NULL, LUGE_CELL_TEXT},
};

struct top {
	struct luge_session session;
	struct luge_rates rates;
	char *path;
	uint64_t interval_ns;
	uint64_t count; /* 0 for no end */
	unsigned sort;
	unsigned format;
	bool has_times;

	uint64_t refreshes;
	uint64_t next_refresh_ns;
};

static struct luge_tracefile *trace_of(const struct top *top)
{
	return &top->session.recording.traces.items[0];
}

static bool can_sort_by(const struct top *top, unsigned sort)
{
	return top->has_times || sort == LUGE_RATE_CALLS || sort == SORT_BY_NAME;
}

static void refresh(struct top *top)
{
	uint64_t began_ns = luge_now_ns(CLOCK_MONOTONIC);

	luge_rates_measure(&top->rates, &top->session, top->path, top->interval_ns);
	top->next_refresh_ns = LUGE_MAX(began_ns, top->rates.baseline_ns) + top->interval_ns;
	top->refreshes++;
}

static const char *state_of(const struct luge_tracefile *trace)
{
	size_t periods = trace->off_periods.count;
	bool is_stopped = periods && trace->off_periods.items[periods - 1].on_ticks == LUGE_NEVER;

	if (!trace->is_live)
		return "ended";
	return is_stopped || trace->stop_cause ? "stopped" : "recording";
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct luge_function_rates *a = left, *b = right;
	unsigned sort = *(const unsigned *)context;
	int order = 0;

	if (sort != SORT_BY_NAME)
		order = (a->figures[sort] < b->figures[sort]) -
			(a->figures[sort] > b->figures[sort]);
	order = order ? order : strcmp(a->function->name, b->function->name);
	return order ? order : strcmp(a->function->module, b->function->module);
}

static void add_figure(const struct top *top, struct luge_table *table,
		       const struct luge_function_rates *row, enum luge_rate rate)
{
	const struct luge_sampling_summary *sampling = &top->session.recording.sampling;
	bool is_sampled = luge_function_is_sampled(&top->session.recording, row->function);
	uint64_t figure = ((uint64_t)(2 * row->figures[rate]) + 1) / 2;
	bool is_known = rate == LUGE_RATE_CALLS || top->has_times;

	if (rate >= LUGE_RATE_P50)
		is_known &= row->has_percentiles &&
			    (!is_sampled ||
			     luge_sampling_resolves(sampling, row->durations,
						    rate == LUGE_RATE_P50 ? 50 : 99, figure));
	luge_table_number_if(table, is_known, figure);
	if ((rate == LUGE_RATE_SELF || (rate == LUGE_RATE_TOTAL && is_sampled)) &&
	    luge_sampling_is_rough(sampling,
				   luge_scale(figure, top->rates.shortest_ns, LUGE_NS_PER_SECOND)))
		luge_table_mark_rough(table);
}

static struct luge_table table_of(struct top *top, size_t max_rows)
{
	static const char *const spare_titles[] = {"Module",     "CPU/s",     "p50", "Total/s",
						   "Runnable/s", "Blocked/s", "p99", NULL};
	struct luge_function_rates *rows = top->rates.rows.items;
	struct luge_table table = LUGE_TABLE_OF(columns);

	luge_labels_assign(&top->session.recording);
	table.spare_titles = spare_titles;
	table.kept_title = columns[top->sort].title;
	if (!top->has_times)
		luge_table_hide_durations(&table);
	luge_time_split_hide(&top->session, &table, "/s");
	if (rows)
		qsort_r(rows, top->rates.rows.count, sizeof(*rows), compare_rows, &top->sort);
	for (size_t i = 0; rows && i < LUGE_MIN(top->rates.rows.count, max_rows); i++) {
		bool is_sampled =
			luge_function_is_sampled(&top->session.recording, rows[i].function);
		char *absorbed = luge_muted_callees_tag(
			&top->session.recording,
			(uint32_t)(rows[i].function - top->session.recording.functions.items));

		for (enum luge_rate rate = 0; rate < LUGE_RATE_COUNT; rate++)
			add_figure(top, &table, &rows[i], rate);
		luge_table_printf(&table, "%s%s%s", luge_function_label(rows[i].function),
				  rows[i].function->is_partial ? LUGE_PARTIAL_TAG : "", absorbed);
		free(absorbed);
		luge_time_split_cells(&top->session, &table, rows[i].self);
		luge_table_text(&table, rows[i].function->name);
		luge_table_text(&table, rows[i].function->module);
		luge_table_number(&table, rows[i].function->is_partial);
		luge_table_text(&table, top->has_times ? luge_timing_name(is_sampled) : NULL);
		luge_time_split_cells(&top->session, &table, rows[i].self);
		luge_table_text(&table, luge_function_label(rows[i].function));
	}
	return table;
}

/* Returns how many lines it took. */
static size_t add_heading(const struct top *top, struct luge_document *document)
{
	const struct luge_tracefile *trace = trace_of(top);
	const struct luge_rates *rates = &top->rates;
	const char *state = state_of(trace);
	enum luge_time time = top->session.selection.time;

	if (trace->is_summed)
		luge_document_paragraph(document, "All processes");
	else
		luge_document_paragraph(document, "Process %u", trace->process.pid);
	luge_document_append(document, " (%s): ", luge_base_name(trace->executable));
	luge_document_append_styled(
		document, strcmp(state, "recording") ? LUGE_STYLE_RED : LUGE_STYLE_GREEN, state);
	luge_document_append(document, ". The last %s, by %s.",
			     luge_human_duration(rates->window_ns).text, columns[top->sort].title);
	if (time != LUGE_TIME_WALL)
		luge_document_append(document, " The times are %s.", luge_time_phrase(time));
	if (rates->short_threads)
		luge_document_line(
			document,
			"Rates of %zu thread%s are from as little as %s; raise LUGE_BUFFER for more.",
			rates->short_threads, luge_plural(rates->short_threads),
			luge_human_duration(rates->shortest_ns).text);
	if (trace->warnings.count)
		luge_document_line(document, "Warning: %s",
				   trace->warnings.items[trace->warnings.count - 1]);
	return 1U + (rates->short_threads > 0) + (trace->warnings.count > 0) +
	       luge_data_warnings_state(&top->session.recording, &top->session.selection,
					"the recording", document);
}

static void note_unmeasured(const struct top *top, struct luge_document *document)
{
	struct luge_time_split all = {0};
	uint64_t ns;

	for (size_t i = 0; i < top->rates.rows.count; i++)
		luge_time_split_add(&all, top->rates.rows.items[i].self);
	ns = luge_time_split_doubt_ns(all, top->rates.unmeasured_ns);
	if (ns && luge_session_has_waits(&top->session))
		luge_document_remark(document, LUGE_UNMEASURED_FORMAT,
				     luge_human_duration(ns).text);
}

static void add_fields(const struct top *top, struct luge_document *document)
{
	luge_session_add_fields(&top->session, document);
	luge_time_add_field(top->session.selection.time, document);
	luge_document_number_if(document, "pid", !trace_of(top)->is_summed,
				trace_of(top)->process.pid);
	luge_document_text(document, "state", state_of(trace_of(top)));
	luge_document_number_if(document, "unmeasured_ns_per_second",
				luge_session_has_waits(&top->session), top->rates.unmeasured_ns);
	luge_document_number(document, "window_ns", top->rates.window_ns);
	luge_document_number(document, "short_threads", top->rates.short_threads);
	luge_document_number(document, "shortest_ns", top->rates.shortest_ns);
}

/* The rows that would go beyond so many lines are left out, with one line to spare for the keys. */
static void print(struct top *top, size_t lines)
{
	enum {
		TITLE_AND_KEY_LINES = 2
	};
	struct luge_document document = {0};
	size_t used = add_heading(top, &document) + TITLE_AND_KEY_LINES;

	add_fields(top, &document);
	luge_document_table(&document, "functions", table_of(top, lines - LUGE_MIN(lines, used)),
			    LUGE_IN_ALL);
	if (used + top->rates.rows.count < lines)
		note_unmeasured(top, &document);
	luge_render(&document, top->format, stdout);
	luge_document_release(&document);
}

static void run_plainly(struct top *top)
{
	for (;;) {
		struct timespec next;

		refresh(top);
		if (top->refreshes > 1)
			putchar('\n');
		print(top, SIZE_MAX);
		if (fflush(stdout) || top->refreshes == top->count || !trace_of(top)->is_live)
			return;
		next = (struct timespec){(time_t)(top->next_refresh_ns / LUGE_NS_PER_SECOND),
					 (long)(top->next_refresh_ns % LUGE_NS_PER_SECOND)};
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

static void draw(struct top *top)
{
	print(top, luge_screen_begin_frame());
	printf("%sq quit   Sort: c calls  %sn name%s", luge_style(LUGE_STYLE_DIM),
	       top->has_times ? "s self  t total  5 p50  9 p99  " : "",
	       luge_style(LUGE_STYLE_PLAIN));
	luge_screen_end_frame();
}

/* The last table of a process that has ended stays until the user quits. */
static void run_on_screen(struct top *top)
{
	for (int event = LUGE_SCREEN_TIMEOUT; event != 'q' && event != LUGE_SCREEN_GONE;) {
		const char *sort_key = event > 0 ? strchr(sort_keys, event) : NULL;
		bool waits_for_user;

		if (event == LUGE_SCREEN_TIMEOUT) {
			if (top->count && top->refreshes == top->count)
				break;
			refresh(top);
		}
		if (sort_key && can_sort_by(top, (unsigned)(sort_key - sort_keys)))
			top->sort = (unsigned)(sort_key - sort_keys);
		draw(top);
		waits_for_user = !trace_of(top)->is_live && !top->count;
		event = luge_screen_wait(waits_for_user ? UINT64_MAX : top->next_refresh_ns);
	}
	luge_screen_close();
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct top top = {.interval_ns = LUGE_NS_PER_SECOND, .sort = SORT_UNSET};
	const struct luge_flag flags[] = {
		{"interval", 0, "TIME",
		 "how often to refresh, and how far back to look (default: 1s)", luge_flag_duration,
		 &top.interval_ns},
		{"count", 0, "N", "quit after N tables", luge_flag_count, &top.count},
		{"sort", 0, SORT_CHOICES,
		 "the column to sort by (default: self, or calls\nfor counts)", luge_flag_choice,
		 &top.sort},
		LUGE_TIME_FLAG(&top.session),
		LUGE_LIBCALLS_FLAG(&top.session),
		LUGE_FORMAT_FLAG(&top.format),
		{0},
	};
	struct luge_operands operands =
		luge_session_parse(&top.session, command, argc, argv, flags);
	struct luge_live_file file;

	if (operands.count != 1)
		luge_misuse(command, "name one running process");
	if (top.interval_ns < MIN_INTERVAL_NS || top.interval_ns > MAX_INTERVAL_NS)
		luge_misuse(command, "--interval must be from 1ms to 3600s");
	luge_live_attach(&file, operands.items[0], O_RDONLY);
	top.has_times = file.mode != LUGE_MODE_COUNT;
	if (top.sort == SORT_UNSET)
		top.sort = top.has_times ? LUGE_RATE_SELF : LUGE_RATE_CALLS;
	if (!can_sort_by(&top, top.sort))
		luge_fail(
			LUGE_EXIT_FAILURE,
			"count mode has no times to sort by; record with LUGE_MODE=profile, trace or ring");
	if (top.format == LUGE_FORMAT_CSV)
		luge_time_say(top.session.selection.time);
	/* This name outlasts the process, and a rename or a deletion of the file. */
	top.path = luge_descriptor_path(file.fd);
	if (top.format == LUGE_FORMAT_TEXT && luge_screen_open())
		run_on_screen(&top);
	else
		run_plainly(&top);
	/* The closing warnings should use the name that the user knows. */
	free(trace_of(&top)->path);
	trace_of(&top)->path = luge_xstrdup(operands.items[0]);
	luge_session_finish(&top.session);
	luge_rates_release(&top.rates);
	free(top.path);
	close(file.fd);
	return 0;
}

const struct luge_command luge_top_command = {
	.name = "top",
	.summary = "show a live table of a running process's busiest functions",
	.operands = "TARGET",
	.description =
		"Shows each function's calls, self time and total time per second, summed over threads, and\n"
		"its percentiles. A thread whose ring holds less than the interval is measured over what it\n"
		"holds. The keys c, s, t, 5, 9 and n sort by each column, and q quits. Off a terminal it prints\n"
		"one table after another, until the process ends. A profile or counts are compared with the table\n"
		"before.\n" LUGE_TARGET_HELP,
	.run = run,
};
