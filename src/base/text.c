#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char no_break_space[] = "\xc2\xa0";

static int lower(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

struct luge_span luge_span_of(const char *text)
{
	return (struct luge_span){text, strlen(text)};
}

struct luge_span luge_span_trim(struct luge_span span)
{
	while (span.length) {
		const char *end = span.text + span.length;

		if (is_space(span.text[0]))
			span = (struct luge_span){span.text + 1, span.length - 1};
		else if (is_space(end[-1]))
			span.length--;
		else if (span.length >= 2 && !memcmp(end - 2, no_break_space, 2))
			span.length -= 2;
		else if (!luge_span_skip(&span, no_break_space))
			break;
	}
	return span;
}

bool luge_span_skip(struct luge_span *span, const char *prefix)
{
	size_t i;

	for (i = 0; prefix[i]; i++) {
		if (i == span->length || lower(span->text[i]) != lower(prefix[i]))
			return false;
	}
	span->text += i;
	span->length -= i;
	return true;
}

bool luge_span_is(struct luge_span span, const char *word)
{
	return luge_span_skip(&span, word) && !span.length;
}

bool luge_span_equals(struct luge_span a, struct luge_span b)
{
	return a.length == b.length && (!a.length || !memcmp(a.text, b.text, a.length));
}

bool luge_span_begins(struct luge_span span, const char *prefix)
{
	for (size_t i = 0; prefix[i]; i++) {
		if (i == span.length || span.text[i] != prefix[i])
			return false;
	}
	return true;
}

bool luge_span_ends(struct luge_span span, const char *suffix)
{
	size_t length = strlen(suffix);

	return length <= span.length && !memcmp(span.text + span.length - length, suffix, length);
}

const char *luge_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t luge_span_distance(struct luge_span span, const char *word)
{
	size_t row[64];
	size_t length = strnlen(word, LUGE_COUNT_OF(row) - 1);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; i < span.length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t change = diagonal + (lower(span.text[i]) != lower(word[j - 1]));

			diagonal = row[j];
			row[j] = LUGE_MIN(change, LUGE_MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

int luge_problem_set(struct luge_problem *problem, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem->text, sizeof(problem->text), format, arguments);
	va_end(arguments);
	return -EINVAL;
}

/* strerror() translates, for which it locks and allocates. */
const char *luge_error_text(int error)
{
#if __GLIBC_PREREQ(2, 32)
	const char *text = strerrordesc_np(-error);
#else
	/* Later versions keep this table for the programs that were built with it. */
	const char *text = error <= 0 && error > -_sys_nerr ? _sys_errlist[-error] : NULL;
#endif

	return text ? text : "Unknown error";
}
