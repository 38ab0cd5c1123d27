#include <stdlib.h>

#include "command/slowest/result.h"

enum {
	DEFAULT_LIMIT = 5
};

static int run(const struct luge_command *command, int argc, char **argv)
{
	unsigned format = LUGE_FORMAT_TEXT;
	uint64_t limit = DEFAULT_LIMIT;
	const struct luge_flag flags[] = {
		{"limit", 'n', "N", "show this many calls (default: 5)", luge_flag_count, &limit},
		LUGE_FORMAT_FLAG(&format),
		{0},
	};
	struct luge_document document = {0};
	struct luge_slowest_result result = {0};
	struct luge_operands operands =
		luge_session_parse(&result.session, command, argc, argv, flags);
	char *shortfall;

	if (!operands.count)
		luge_misuse(command, "name a function; luge report lists them");
	result.traces = (struct luge_operands){operands.items + 1, operands.count - 1};
	luge_target_init(&result.target, &result.session.recording, operands.items[0]);
	luge_session_load(&result.session, result.traces);
	luge_session_require(&result.session, LUGE_DATA_CALLS, "luge slowest");
	luge_reading_check(&result.session.reading,
			   luge_slowest_read(&result.slowest, &result.session.reading,
					     &result.target.filter, limit));
	if (!result.slowest.ranking.whole_calls && !result.slowest.ranking.partial_calls)
		luge_target_fail(&result.target);
	luge_slowest_result_drop_unresolved(&result);
	shortfall = luge_slowest_result_shortfall(&result);
	if (shortfall && format == LUGE_FORMAT_TEXT)
		luge_document_heading(&document, LUGE_STYLE_YELLOW, "%s", shortfall);
	else if (shortfall)
		luge_say("%s", shortfall);
	free(shortfall);
	luge_slowest_result_add_text(&result, &document);
	luge_slowest_result_add_data(&result, &document);
	luge_session_print(&result.session, &document, format);
	luge_slowest_release(&result.slowest);
	luge_target_release(&result.target);
	luge_session_finish(&result.session);
	return 0;
}

const struct luge_command luge_slowest_command = {
	.name = "slowest",
	.summary = "explain a function's slowest calls",
	.operands = "FUNCTION [TRACE...]",
	.description =
		"Prints the slowest whole calls of FUNCTION, when and where they ran, and the callees that\n"
		"account for their excess over a typical call. Self time includes waiting and untraced\n"
		"callees. FUNCTION is a name or a glob, as NAME or NAME@MODULE. A call inside another that\n"
		"matches, as in recursion, counts as part of that one.\n" LUGE_TRACE_HELP,
	.run = run,
};
