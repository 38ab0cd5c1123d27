#include "options/arguments.h"

#include <errno.h>
#include <string.h>

#include "format/slot.h"
#include "options/units.h"

/* A module's path and "operator/" have slashes too, but no number after the last. */
int luge_argument_choice_parse(struct luge_argument_choice *choice, struct luge_span text)
{
	const char *slash = memrchr(text.text, '/', text.length);
	size_t length = slash ? (size_t)(slash - text.text) : 0;
	struct luge_span number;
	uint64_t count;

	*choice = (struct luge_argument_choice){luge_span_trim(text), LUGE_ARGUMENTS_MAX};
	if (!slash)
		return 0;
	number = luge_span_trim((struct luge_span){slash + 1, text.length - length - 1});
	if (luge_parse_count(number, &count) < 0)
		return number.length && number.text[0] == '-' ? -EINVAL : 0;
	choice->glob = luge_span_trim((struct luge_span){text.text, length});
	choice->count = (unsigned)count;
	return choice->glob.length && count <= LUGE_ARGUMENTS_MAX ? 0 : -EINVAL;
}

int luge_string_choice_parse(struct luge_argument_choice *choice, struct luge_span text)
{
	size_t length = luge_span_trim(text).length;

	if (luge_argument_choice_parse(choice, text) < 0)
		return -EINVAL;
	return !length || (choice->glob.length < length && choice->count) ? 0 : -EINVAL;
}
