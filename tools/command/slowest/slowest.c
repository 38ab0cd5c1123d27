#include <stdlib.h>
#include <string.h>

#include "command/slowest/page.h"
#include "lib/analysis/labels.h"

enum {
	DEFAULT_LIMIT = 5
};

/* Says first why the answer may be incomplete. It frees the text, which may be NULL. */
static void caution(struct luge_document *document, unsigned format, char *text)
{
	if (text && (format == LUGE_FORMAT_TEXT || format == LUGE_FORMAT_HTML))
		luge_document_heading(document, LUGE_STYLE_YELLOW, "%s", text);
	else if (text)
		luge_say("%s", text);
	free(text);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	unsigned format = LUGE_FORMAT_TEXT;
	uint64_t limit = DEFAULT_LIMIT;
	bool ranks_libcalls = false;
	const struct luge_flag flags[] = {
		{"limit", 'n', "N", "show this many calls (default: 5)", luge_flag_count, &limit},
		{"libcalls", 0, NULL, "let a glob match library calls too", luge_flag_switch,
		 &ranks_libcalls},
		LUGE_PAGE_FORMAT_FLAG(&format),
		{0},
	};
	struct luge_document document = {0};
	struct luge_slowest_result result = {0};
	struct luge_operands operands =
		luge_session_parse(&result.session, command, argc, argv, flags);
	struct luge_query wanted = {.wanted = &result.target.filter};
	bool is_page = format == LUGE_FORMAT_HTML;
	struct luge_page page;
	char *doubt;

	if (!operands.count)
		luge_misuse(command, "name a function; luge report lists them");
	if (is_page)
		luge_slowest_page_open(&page, command);
	result.slowest.ranking.has_scatter = is_page;
	result.traces = (struct luge_operands){operands.items + 1, operands.count - 1};
	luge_target_init(&result.target, &result.session.recording, operands.items[0]);
	result.session.selection.has_libcalls = true;
	wanted.wants_no_libcalls = !ranks_libcalls && strpbrk(result.target.pattern, "*?[");
	luge_session_load(&result.session, result.traces);
	luge_session_require(&result.session, LUGE_DATA_CALLS, "luge slowest");
	luge_reading_check(
		&result.session.reading,
		luge_slowest_read(&result.slowest, &result.session.reading, &wanted, limit));
	result.missed = luge_missed_in(&result.session.recording, &result.session.selection);
	if (!result.slowest.ranking.whole_calls && !result.slowest.ranking.partial_calls) {
		caution(NULL, LUGE_FORMAT_JSON, luge_missed_text(&result.missed));
		luge_target_fail(&result.target);
	}
	luge_labels_assign(&result.session.recording);
	luge_slowest_result_drop_unresolved(&result);
	doubt = luge_slowest_result_doubt(&result);
	luge_document_flag(&document, "may_have_missed", doubt);
	caution(&document, format, doubt);
	caution(&document, format, luge_missed_text(&result.missed));
	caution(&document, format, luge_slowest_result_shortfall(&result));
	luge_slowest_result_add_text(&result, &document);
	luge_slowest_result_add_data(&result, &document);
	if (is_page)
		luge_slowest_page_fill(&page, &result, &wanted, &document);
	else
		luge_session_print(&result.session, &document, format);
	luge_slowest_release(&result.slowest);
	luge_target_release(&result.target);
	luge_session_finish(&result.session);
	if (is_page)
		luge_page_close(&page);
	return 0;
}

const struct luge_command luge_slowest_command = {
	.name = "slowest",
	.summary = "explain a function's slowest calls",
	.operands = "FUNCTION [TRACE...]",
	.description =
		"Prints the slowest whole calls of FUNCTION, and why each took longer than a typical call:\n"
		"whether it computed, was preempted or was blocked, on what, and which thread held the lock.\n"
		"Then come the callees that account for the excess. FUNCTION is a name or a glob, as NAME or\n"
		"NAME@MODULE. A call inside another that matches, as in recursion, is part of that one.\n" LUGE_TRACE_HELP,
	.run = run,
};
