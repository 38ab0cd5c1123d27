#include "options/triggers.h"

#include <string.h>

#include "options/units.h"

static bool has(struct luge_span span, const char *word)
{
	return memmem(span.text, span.length, word, strlen(word));
}

/* A C++ name can contain '>', but only after a '<' or as an operator, and never before a digit. */
static bool parse_one(struct luge_trigger *trigger, struct luge_span text)
{
	const char *sign = memrchr(text.text, '>', text.length);
	struct luge_span before, after;

	*trigger = (struct luge_trigger){.text = text, .glob = text};
	if (!sign)
		return true;
	before = (struct luge_span){text.text, (size_t)(sign - text.text)};
	after = luge_span_trim((struct luge_span){sign + 1, text.length - before.length - 1});
	if (luge_parse_duration(after, &trigger->min_ns) == 0) {
		trigger->glob = luge_span_trim(before);
		return trigger->glob.length;
	}
	return (has(before, "<") || has(before, "operator")) &&
	       !(after.length && after.text[0] >= '0' && after.text[0] <= '9');
}

int luge_triggers_parse(struct luge_triggers *triggers, const char *list,
			struct luge_problem *problem)
{
	triggers->count = 0;
	while (list && *list) {
		struct luge_span text = luge_span_trim(luge_list_next(&list));

		if (!text.length)
			continue;
		if (triggers->count == LUGE_TRIGGERS_MAX)
			return luge_problem_set(problem, "use at most %d triggers",
						LUGE_TRIGGERS_MAX);
		if (!parse_one(&triggers->items[triggers->count++], text))
			return luge_problem_set(
				problem,
				"use GLOB or GLOB>TIME with a unit, such as 'handle_request>5ms'");
	}
	return 0;
}
