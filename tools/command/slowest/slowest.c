#include "command/slowest/inquiry.h"

enum {
	DEFAULT_LIMIT = 5
};

static bool is_target(void *target, uint32_t function)
{
	return luge_target_matches(target, function);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	unsigned format = LUGE_FORMAT_TEXT;
	uint64_t limit = DEFAULT_LIMIT;
	const struct luge_flag flags[] = {
		{"limit", 'n', "N", "show this many calls (default: 5)", luge_flag_count, &limit},
		LUGE_FORMAT_FLAG(&format),
		{0},
	};
	struct luge_inquiry inquiry;
	struct luge_operands operands =
		luge_reading_parse(&inquiry.reading, command, argc, argv, flags);

	if (!operands.count)
		luge_misuse(command, "name a function; luge report lists them");
	inquiry.traces = (struct luge_operands){operands.items + 1, operands.count - 1};
	luge_target_init(&inquiry.target, &inquiry.reading.recording, operands.items[0]);
	luge_reading_load(&inquiry.reading, inquiry.traces);
	luge_reading_require(&inquiry.reading, LUGE_DETAIL_CALLS, "luge slowest");
	luge_slowest_init(&inquiry.slowest, &inquiry.reading.recording, limit, is_target,
			  &inquiry.target);
	for (struct luge_visitor *visitor; (visitor = luge_slowest_next_walk(&inquiry.slowest));)
		luge_reading_walk(&inquiry.reading, visitor);
	luge_target_require(&inquiry.target);
	inquiry.reading.prints_text = format == LUGE_FORMAT_TEXT;
	if (format == LUGE_FORMAT_JSON)
		luge_inquiry_print_json(&inquiry);
	else if (format == LUGE_FORMAT_CSV)
		luge_inquiry_print_csv(&inquiry);
	else
		luge_inquiry_print_text(&inquiry);
	luge_slowest_release(&inquiry.slowest);
	luge_target_release(&inquiry.target);
	luge_reading_finish(&inquiry.reading);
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
