#include <stdio.h>

#include "command/diff/page.h"
#include "command/diff/verdict.h"
#include "command/diff/view.h"
#include "options/units.h"

enum {
	METRIC_UNSET = LUGE_METRIC_COUNT,
	/* A neighbour on the same core, or a lower clock rate, slows a program by about this much.
	 */
	DEFAULT_MAX_DRIFT_PPM = 500000,
};

static const char *set_percent(const struct luge_flag *flag, const char *text)
{
	return luge_parse_percent(luge_span_of(text), flag->target) < 0
		       ? "a percentage, such as 10% or 2.5%"
		       : NULL;
}

static const char *set_limit(const struct luge_flag *flag, const char *text)
{
	struct luge_comparison *comparison = flag->target;

	comparison->limit = text;
	comparison->rule.has_limit = true;
	return set_percent(&(struct luge_flag){.target = &comparison->rule.allowed_ppm}, text);
}

/* Call it after all flags are parsed: the unit of --floor depends on --metric. */
static void set_floor(const struct luge_command *command, struct luge_growth_rule *rule,
		      const char *text)
{
	bool is_count = rule->metric == LUGE_METRIC_CALLS;

	if (!rule->has_limit)
		luge_misuse(command, "--floor has no effect without --fail-above");
	if ((is_count ? luge_parse_count : luge_parse_duration)(luge_span_of(text), &rule->floor) <
	    0)
		luge_misuse(command, "--floor cannot be '%s': use %s", text,
			    is_count ? "a number of calls"
				     : "a time with its unit, such as 5ms, or add --metric calls");
	rule->has_floor = true;
}

static void print(const struct luge_comparison *comparison, enum luge_format format)
{
	struct luge_document document = {0};

	luge_comparison_view(comparison, &document);
	luge_render(&document, format, stdout);
	luge_document_release(&document);
	if (format != LUGE_FORMAT_TEXT)
		luge_comparison_say_limits(comparison, format);
	/* In a log that has both streams, the verdict belongs after the table. */
	fflush(stdout);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	unsigned format = LUGE_FORMAT_TEXT, metric = METRIC_UNSET;
	struct luge_comparison comparison = {.rule.max_drift_ppm = DEFAULT_MAX_DRIFT_PPM};
	const char *floor = NULL;
	struct luge_session session;
	const struct luge_flag flags[] = {
		{"metric", 0, LUGE_METRIC_CHOICES,
		 "what to sort and judge by (default: total; self and\ntotal for several runs; calls for counts)",
		 luge_flag_choice, &metric},
		{"fail-above", 0, "PERCENT", "exit with 1 if a function grew by more than this",
		 set_limit, &comparison},
		{"floor", 0, "AMOUNT", "growth that never fails: a time, or a number of calls",
		 luge_flag_text, (void *)&floor},
		{"max-drift", 0, "PERCENT",
		 "with several runs, the most that the machine's speed\nmay differ between the sides (default: 50%)",
		 set_percent, &comparison.rule.max_drift_ppm},
		LUGE_TIME_FLAG(&session),
		LUGE_LIBCALLS_FLAG(&session),
		LUGE_PAGE_FORMAT_FLAG(&format),
		{0},
	};
	struct luge_operands operands = luge_session_parse(&session, command, argc, argv, flags);
	bool is_page = format == LUGE_FORMAT_HTML;
	struct luge_page page;
	int status;

	if (operands.count != LUGE_SIDE_COUNT)
		luge_misuse(command, "name two recordings, OLD and NEW, each a file or a folder");
	comparison.is_metric_given = metric != METRIC_UNSET;
	comparison.rule.metric = comparison.is_metric_given ? metric : LUGE_METRIC_TOTAL;
	if (floor)
		set_floor(command, &comparison.rule, floor);
	if (is_page)
		luge_comparison_page_open(&page, command, &comparison);
	luge_comparison_make(&comparison, &session, operands.items,
			     (comparison.is_metric_given || floor) &&
				     comparison.rule.metric != LUGE_METRIC_CALLS);
	if (is_page)
		luge_comparison_say_limits(&comparison, format);
	else
		print(&comparison, format);
	status = luge_comparison_give_verdict(&comparison);
	if (is_page)
		luge_comparison_page_fill(&page, &comparison, status);
	luge_session_finish(&session);
	if (is_page)
		luge_page_close(&page);
	luge_comparison_release(&comparison);
	return status;
}

const struct luge_command luge_diff_command = {
	.name = "diff",
	.summary = "compare two recordings, by function",
	.operands = "OLD NEW",
	.description =
		"Prints each function's calls, total and self time in OLD and in NEW, the largest changes\n"
		"first. Each is a .luge file or a folder of them, and the selection applies to both.\n\n"
		"With --fail-above, a function fails if its metric grew by more than that percentage and by\n"
		"more than the floor. A new function grew from zero. The default floor for a time is 1 ms;\n"
		"with one run a side, it is 25 ns for each call in OLD if that is more. For calls it is 0.\n"
		"A difference that sampling alone could make never fails.\n\n"
		"Record both sides with luge record --repeat 5, and growth fails only if it stands clear of\n"
		"the spread between runs, net of the machine's drift. One run a side cannot show the noise.\n\n"
		"With --fail-above it also fails if a side has no calls, or if the two cannot be compared: an\n"
		"overwritten ring, lost events, or different filters, muting or stops.",
	.run = run,
};
