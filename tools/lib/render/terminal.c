#include "lib/render/terminal.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "lib/util/composer.h"
#include "lib/util/escape.h"
#include "lib/util/fail.h"
#include "names/syntax.h"
#include "options/units.h"

static const char ellipsis[] = "...";

enum {
	ELLIPSIS_COLUMNS = sizeof(ellipsis) - 1,
	/* Less than this says nothing, so a narrow terminal wraps instead. */
	NAME_MIN_COLUMNS = 20,
	DEFAULT_COLUMNS = 80,
	OPERATOR_MAX_BYTES = sizeof("operator delete[]"),
};

static bool wants_colour(void)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *term = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
	       !(term && !strcmp(term, "dumb"));
}

const char *luge_style(enum luge_style style)
{
	static const char *const sequences[] = {
		[LUGE_STYLE_PLAIN] = "\033[0m",  [LUGE_STYLE_BOLD] = "\033[1m",
		[LUGE_STYLE_DIM] = "\033[2m",    [LUGE_STYLE_RED] = "\033[31m",
		[LUGE_STYLE_GREEN] = "\033[32m", [LUGE_STYLE_YELLOW] = "\033[33m",
	};
	static int colour = -1;

	if (colour < 0)
		colour = wants_colour();
	return colour ? sequences[style] : "";
}

size_t luge_terminal_columns(void)
{
	const char *setting = getenv("COLUMNS");
	struct winsize size;
	uint64_t columns;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
		return SIZE_MAX;
	if (setting && !luge_parse_count(luge_span_of(setting), &columns) && columns)
		return (size_t)LUGE_MIN(columns, UINT16_MAX);
	return size.ws_col ? size.ws_col : DEFAULT_COLUMNS;
}

static size_t take_columns(const char **text)
{
	int width = wcwidth((wchar_t)luge_utf8_next(text));

	return width < 0 ? 1 : (size_t)width;
}

size_t luge_text_columns(const char *visible)
{
	size_t columns = 0;

	while (*visible)
		columns += take_columns(&visible);
	return columns;
}

/* Replaces what lies deeper than `kept` brackets with an ellipsis, in place, if shorter. */
static void collapse(char *name, size_t kept)
{
	char *hidden = NULL;
	char *out = name;
	size_t depth = 0;

	while (*name) {
		size_t length = *name == 'o' ? luge_name_operator((struct luge_span){
						       name, strnlen(name, OPERATOR_MAX_BYTES)})
					     : 0;

		if (!length && strchr(">)", *name) && depth && depth-- == kept + 1 && hidden &&
		    out - hidden > ELLIPSIS_COLUMNS)
			out = mempcpy(hidden, ellipsis, ELLIPSIS_COLUMNS);
		if (!length && strchr("<(", *name) && ++depth == kept + 1)
			hidden = out + 1;
		for (length = LUGE_MAX(length, 1); length; length--)
			*out++ = *name++;
	}
	*out = '\0';
}

/* Removes each "<...>", unless it is the last sign that the name has been shortened. */
static void remove_collapsed(char *name)
{
	static const char collapsed[] = "<...>";
	size_t length = strlen(collapsed);
	char *out = name;

	while (*name) {
		if (!strncmp(name, collapsed, length) && strstr(name + length, ellipsis))
			name += length;
		else
			*out++ = *name++;
	}
	*out = '\0';
}

/* Where the label's qualifiers begin, as in "init [parse.c:12]"; or its end. */
static char *qualifiers_of(char *label)
{
	struct luge_span rest = luge_span_of(label);

	while (rest.length && !luge_span_begins(rest, " ["))
		luge_name_take_part(&rest);
	return label + (rest.text - label);
}

static void replace(char *begin, const char *end, const char *shorter)
{
	size_t length = strlen(shorter);

	if ((size_t)(end - begin) <= length)
		return;
	memmove(begin + length, end, strlen(end) + 1);
	memcpy(begin, shorter, length); /* NOLINT(bugprone-not-null-terminated-result) */
}

/* Drops what follows the parameters, and then one scope at a time, up to the function's own name.
 */
static void keep_own_name(char *label, size_t columns)
{
	char *end = qualifiers_of(label);
	struct luge_span name =
		luge_name_without_parameters((struct luge_span){label, (size_t)(end - label)});
	const char *own = luge_name_without_scope(name).text;
	size_t left;

	if (label + name.length < end) {
		struct luge_span rest = luge_span_of(label + name.length);

		replace(label + name.length + luge_name_part(rest), end, ellipsis);
	}
	left = luge_text_columns(label);
	name.length = (size_t)(own - label);
	while (name.length && left > columns) {
		struct luge_span scope = name;

		while (name.length && !luge_span_skip(&name, "::"))
			luge_name_take_part(&name);
		left += scope.text == label ? ELLIPSIS_COLUMNS : 0;
		while (scope.text < name.text)
			left -= take_columns(&scope.text);
	}
	replace(label, name.text, ellipsis);
}

/* Qualifiers go before any of the function's own name does. */
static void cut_qualifiers(char *label, size_t columns)
{
	char *qualifiers = qualifiers_of(label);

	if (luge_text_columns(qualifiers) > columns / 2)
		replace(qualifiers, strchr(qualifiers, '\0'), " [...]");
}

static void cut_middle(char *name, size_t columns)
{
	size_t head_columns = (columns - ELLIPSIS_COLUMNS) / 3;
	size_t left = luge_text_columns(name);
	const char *tail = name;
	size_t used = 0;
	char *head_end;

	while (used < head_columns)
		used += take_columns(&tail);
	head_end = name + (tail - name);
	for (left -= used; used + ELLIPSIS_COLUMNS + left > columns;)
		left -= take_columns(&tail);
	memmove(head_end + ELLIPSIS_COLUMNS, tail, strlen(tail) + 1);
	memcpy(head_end, ellipsis, ELLIPSIS_COLUMNS);
}

char *luge_fit_name(const char *name, size_t columns)
{
	char *fitted = luge_visible(name);

	columns = LUGE_MAX(columns, NAME_MIN_COLUMNS);
	for (size_t kept = 4; kept-- && luge_text_columns(fitted) > columns;)
		collapse(fitted, kept);
	if (luge_text_columns(fitted) > columns)
		remove_collapsed(fitted);
	if (luge_text_columns(fitted) > columns)
		cut_qualifiers(fitted, columns);
	if (luge_text_columns(fitted) > columns)
		keep_own_name(fitted, columns);
	if (luge_text_columns(fitted) > columns)
		cut_middle(fitted, columns);
	return fitted;
}
