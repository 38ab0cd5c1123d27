#include "command/report/page.h"
#include "command/time_kind.h"

enum {
	SORT_UNSET = LUGE_SORT_NAME + 1,
	DEFAULT_HOTTEST = 10,
};

struct view_flags {
	unsigned by; /* in the order of "function|thread" */
	bool tree;
	const char *callers;
	const char *histogram;
	bool never_called;
	uint64_t hottest; /* 0 if it is not given */
	bool muted;
};

typedef void view_builder(struct luge_report *report);

static view_builder *choose_filter(const struct luge_command *command,
				   const struct view_flags *flags, struct luge_report *report)
{
	if (report->sort != SORT_UNSET || report->limit != UINT64_MAX || report->format)
		luge_misuse(command, "a filter has the --hottest functions by calls; leave out "
				     "--sort, --limit and --format");
	/* "--write-filter *.luge" would otherwise replace the first trace. */
	if (!*report->filter_path || luge_is_trace_name(report->filter_path))
		luge_misuse(command, "--write-filter takes the file to write, which is no trace");
	if (flags->muted && flags->hottest)
		luge_misuse(command, "give only one of --muted and --hottest");
	report->sort = LUGE_SORT_CALLS;
	report->limit = flags->hottest ? flags->hottest : DEFAULT_HOTTEST;
	return flags->muted ? luge_report_muted : luge_report_hottest;
}

/* Also completes the report's settings for that view, and refuses those that it cannot honour. */
static view_builder *choose_view(const struct luge_command *command, const struct view_flags *flags,
				 struct luge_report *report)
{
	const struct luge_selection *selection = &report->session.selection;
	unsigned views = flags->by + flags->tree + !!flags->callers + !!flags->histogram +
			 flags->never_called + !!report->filter_path;

	if (views > 1)
		luge_misuse(
			command,
			"give only one of --by thread, --tree, --callers, --histogram, "
			"--never-called and --write-filter; --thread picks threads for any of them");
	if ((flags->hottest || flags->muted) && !report->filter_path)
		luge_misuse(command, "%s has no effect without --write-filter",
			    flags->muted ? "--muted" : "--hottest");
	if ((flags->never_called || report->filter_path) &&
	    (selection->time != LUGE_TIME_WALL || selection->has_libcalls))
		luge_misuse(
			command,
			"%s is about calls of functions with sleds; leave out --time and --libcalls",
			flags->never_called ? "--never-called" : "--write-filter");
	if (flags->never_called && report->sort != SORT_UNSET)
		luge_misuse(command, "--never-called is in order of name; leave out --sort");
	if (flags->histogram && report->sort != SORT_UNSET)
		luge_misuse(command, "a histogram is in order of duration; leave out --sort");
	if (flags->tree && report->sort >= LUGE_SORT_MIN && report->sort <= LUGE_SORT_MAX)
		luge_misuse(command,
			    "the tree has no percentiles; sort it by calls, total, self or name");
	report->function = flags->callers ? flags->callers : flags->histogram;

	if (report->filter_path)
		return choose_filter(command, flags, report);
	if (flags->never_called)
		return luge_report_never_called;
	if (flags->tree)
		return luge_report_tree;
	if (flags->callers)
		return luge_report_callers;
	if (flags->histogram)
		return luge_report_histogram;
	return flags->by ? luge_report_threads : luge_report_functions;
}

/*
 * Once the traces are loaded: refuses flags that need data which their modes lack, and sets the
 * sort order.
 */
static void fit_modes(const struct view_flags *flags, struct luge_report *report)
{
	const struct luge_session *session = &report->session;

	if (flags->by)
		luge_session_require(session, LUGE_DATA_CALLS, "--by thread");
	if (flags->tree)
		luge_session_require(session, LUGE_DATA_PATHS, "--tree");
	if (report->function)
		luge_session_require(session, LUGE_DATA_PATHS,
				     flags->callers ? "--callers" : "--histogram");
	if (flags->callers && report->sort >= LUGE_SORT_P50 && report->sort <= LUGE_SORT_P99)
		luge_session_require(session, LUGE_DATA_CALLS, "a percentile by caller");
	if (session->selection.time != LUGE_TIME_WALL &&
	    (flags->histogram || (report->sort >= LUGE_SORT_MIN && report->sort <= LUGE_SORT_MAX)))
		luge_session_require(session, LUGE_DATA_CALLS,
				     flags->histogram ? "--histogram with --time"
						      : "--sort by a duration with --time");
	if (report->sort > LUGE_SORT_CALLS && report->sort < LUGE_SORT_NAME)
		luge_session_require(session, LUGE_DATA_PATHS, "--sort by a time");
	if (report->sort == SORT_UNSET && !luge_session_has_times(session))
		report->sort = LUGE_SORT_CALLS;
	else if (report->sort == SORT_UNSET)
		report->sort = flags->tree || flags->callers ? LUGE_SORT_TOTAL : LUGE_SORT_SELF;
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_report report = {.sort = SORT_UNSET, .limit = UINT64_MAX};
	struct view_flags view = {0};
	const struct luge_flag flags[] = {
		{"by", 0, "function|thread", "give each thread a table of its own",
		 luge_flag_choice, &view.by},
		{"tree", 0, NULL, "show each path of calls below its caller", luge_flag_switch,
		 &view.tree},
		{"callers", 0, "FUNCTION", "split this function's calls by their caller",
		 luge_flag_text, (void *)&view.callers},
		{"histogram", 0, "FUNCTION", "show how long this function's calls took",
		 luge_flag_text, (void *)&view.histogram},
		{"never-called", 0, NULL, "list the functions that were never called",
		 luge_flag_switch, &view.never_called},
		{"write-filter", 0, "FILE",
		 "write a filter file that skips the functions with\nthe most calls; - is standard output",
		 luge_flag_text, (void *)&report.filter_path},
		{"hottest", 0, "N", "how many functions that skips (default: 10)", luge_flag_count,
		 &view.hottest},
		{"muted", 0, NULL, "make it skip those that LUGE_BUDGET muted instead",
		 luge_flag_switch, &view.muted},
		{"sort", 0, LUGE_SORT_CHOICES,
		 "the order of the rows (default: self, or total\nfor --tree and --callers, or calls for counts)",
		 luge_flag_choice, &report.sort},
		{"limit", 0, "N", "show at most N rows", luge_flag_count, &report.limit},
		{"source", 0, NULL, "show each function's file and line in text too",
		 luge_flag_switch, &report.with_source},
		LUGE_TIME_FLAG(&report.session),
		LUGE_LIBCALLS_FLAG(&report.session),
		LUGE_PAGE_FORMAT_FLAG(&report.format),
		{0},
	};
	struct luge_operands traces =
		luge_session_parse(&report.session, command, argc, argv, flags);
	view_builder *build_view = choose_view(command, &view, &report);
	bool is_page = report.format == LUGE_FORMAT_HTML;
	struct luge_page page;

	if (is_page)
		luge_report_page_open(&page, command);
	luge_session_load(&report.session, traces);
	fit_modes(&view, &report);
	build_view(&report);
	if (is_page)
		luge_report_page_fill(&page, &report,
				      view.tree || build_view == luge_report_functions);
	else if (!report.filter_path)
		luge_session_print(&report.session, &report.document, report.format);
	if (report.csv_note && report.format == LUGE_FORMAT_CSV)
		luge_say("%s", report.csv_note);
	if (report.format == LUGE_FORMAT_CSV)
		luge_time_say(report.session.selection.time);
	luge_report_release(&report);
	luge_session_finish(&report.session);
	if (is_page)
		luge_page_close(&page);
	return 0;
}

const struct luge_command luge_report_command = {
	.name = "report",
	.summary = "show where the time went, by function",
	.operands = "[TRACE...]",
	.description =
		"Prints each function's calls, total and self time, and percentiles.\n" LUGE_TRACE_HELP,
	.run = run,
};
