#include "options/glob.h"

#include <string.h>

static bool class_has(const char *class, const char *end, unsigned char c)
{
	bool negated = *class == '!' || *class == '^';

	for (class += negated; class < end; class ++) {
		unsigned char low = (unsigned char)*class;
		unsigned char high = low;

		if (end - class > 2 && class[1] == '-') {
			class += 2;
			high = (unsigned char)*class;
		}
		if (c >= low && c <= high)
			return !negated;
	}
	return negated;
}

/* If the pattern's first item, which is no star, accepts the character, returns the next item. */
static const char *match_one(const char *pattern, const char *end, char c)
{
	if (*pattern == '?')
		return pattern + 1;
	if (*pattern == '[') {
		const char *close = memchr(pattern, ']', (size_t)(end - pattern));

		if (close && close > pattern + 1)
			return class_has(pattern + 1, close, (unsigned char)c) ? close + 1 : NULL;
	}
	if (*pattern == '\\' && pattern + 1 < end)
		pattern++;
	return *pattern == c ? pattern + 1 : NULL;
}

bool luge_glob_matches(struct luge_span pattern, struct luge_span text)
{
	const char *end = pattern.text + pattern.length;
	const char *item = pattern.text;
	/* Only the latest star is ever retried, which keeps the worst case quadratic. */
	const char *after_star = NULL;
	size_t star_start = 0;

	for (size_t i = 0; i < text.length;) {
		if (item < end && *item == '*') {
			after_star = ++item;
			star_start = i;
			continue;
		}
		item = item < end ? match_one(item, end, text.text[i++]) : NULL;
		if (item)
			continue;
		if (!after_star)
			return false;
		item = after_star;
		i = ++star_start;
	}
	while (item < end && *item == '*')
		item++;
	return item == end;
}

bool luge_glob_has_wildcards(struct luge_span pattern)
{
	for (size_t i = 0; i < pattern.length; i++) {
		if (strchr("*?[\\", pattern.text[i]))
			return true;
	}
	return false;
}
