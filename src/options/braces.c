#include "options/braces.h"

#include <errno.h>
#include <string.h>

#include "names/syntax.h"

/* Bounds the total size of intermediate patterns, whose number can be exponential. */
#define WORK_MAX_BYTES (256 * LUGE_KIB)

/* The offset of the brace that closes the one at `open`, or the length if none does. */
static size_t find_closing(struct luge_span span, size_t open)
{
	size_t depth = 0;

	for (size_t i = open; i < span.length; i++) {
		if (span.text[i] == '\\')
			i++;
		else if (span.text[i] == '{')
			depth++;
		else if (span.text[i] == '}' && !--depth)
			return i;
	}
	return span.length;
}

/* Of a C++ operator's name that begins there, or of Rust's "->". Neither has a bracket or a
 * separator. */
static size_t operator_length(struct luge_span list, size_t at)
{
	struct luge_span rest = {list.text + at, list.length - at};

	if (luge_span_begins(rest, "->"))
		return strlen("->");
	return !at || strchr(":, {", list.text[at - 1]) ? luge_name_operator(rest) : 0;
}

size_t luge_find_separator(struct luge_span list)
{
	size_t first_comma = list.length;
	bool braces_close = true;
	size_t depth = 0;

	for (size_t i = 0; i < list.length; i++) {
		size_t sign_length = operator_length(list, i);
		char c = list.text[i];

		if (sign_length) {
			i += sign_length - 1;
		} else if (c == '\\') {
			i++;
		} else if (c == '{' && braces_close) {
			size_t close = find_closing(list, i);

			braces_close = close < list.length;
			i = braces_close ? close : i;
		} else if (strchr("<([", c)) {
			depth++;
		} else if (strchr(">)]", c) && depth && !--depth) {
			first_comma = list.length;
		} else if (c == ',') {
			if (!depth)
				return i;
			first_comma = LUGE_MIN(first_comma, i);
		}
	}
	return first_comma;
}

/* What is inside the first braces that hold choices. It is empty if none do. */
static struct luge_span find_choices(struct luge_span pattern)
{
	for (size_t i = 0; i < pattern.length; i++) {
		struct luge_span inside;
		size_t close;

		if (pattern.text[i] == '\\') {
			i++;
		} else if (pattern.text[i] == '{') {
			close = find_closing(pattern, i);
			if (close == pattern.length)
				break;
			inside = (struct luge_span){pattern.text + i + 1, close - i - 1};
			if (luge_find_separator(inside) < inside.length)
				return inside;
			i = close;
		}
	}
	return (struct luge_span){0};
}

/* Appends the pattern once for each choice, with that in place of the braces. */
static void put_each_choice(struct luge_bytes *out, struct luge_span pattern,
			    struct luge_span choices)
{
	const char *close = choices.text + choices.length;
	size_t prefix_length = (size_t)(choices.text - pattern.text) - 1;
	size_t suffix_length = pattern.length - prefix_length - choices.length - 2;

	for (const char *next = choices.text; next <= close && out->size <= WORK_MAX_BYTES;) {
		struct luge_span choice = {next, (size_t)(close - next)};

		choice.length = luge_find_separator(choice);
		next += choice.length + 1;
		choice = luge_span_trim(choice);
		luge_bytes_put(out, pattern.text, prefix_length);
		luge_bytes_put(out, choice.text, choice.length);
		luge_bytes_put(out, close + 1, suffix_length);
		luge_bytes_put_text(out, "");
	}
}

static int error_of(const struct luge_bytes *bytes, size_t work_bytes)
{
	if (bytes->failed)
		return -ENOMEM;
	return work_bytes > WORK_MAX_BYTES ? -E2BIG : 0;
}

/* Moves the patterns with no choices to `finished`, and expands one pair of braces in the rest. */
static void expand_once(struct luge_bytes *pending, struct luge_bytes *finished)
{
	struct luge_bytes next = {.allocator = pending->allocator};

	for (struct luge_input input = {.data = pending->data, .size = pending->size};
	     input.size;) {
		struct luge_span pattern = luge_span_of(luge_input_text(&input));
		struct luge_span choices = find_choices(pattern);

		if (choices.length)
			put_each_choice(&next, pattern, choices);
		else
			luge_bytes_put_text(finished, pattern.text);
	}
	luge_bytes_release(pending);
	*pending = next;
}

int luge_braces_expand(struct luge_span pattern, struct luge_bytes *expansions)
{
	struct luge_bytes pending = {.allocator = expansions->allocator};
	struct luge_span choices = find_choices(pattern);
	size_t work_bytes = 0;
	int error;

	if (!choices.length)
		return 0;
	put_each_choice(&pending, pattern, choices);
	for (;;) {
		work_bytes += pending.size;
		error = error_of(&pending, work_bytes);
		if (error || !pending.size)
			break;
		expand_once(&pending, expansions);
	}
	luge_bytes_release(&pending);
	return error ? error : error_of(expansions, work_bytes);
}
