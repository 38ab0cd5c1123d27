#include "report/skip_list.h"

#include <string.h>

#include "ui/escape.h"

/* On a line of its own, since clang takes no comment after a pattern. */
static void put_comment(FILE *out, const char *text, const char *remark)
{
	fputs("# ", out);
	luge_put_visible(out, text);
	if (remark) {
		fputs(": ", out);
		luge_put_visible(out, remark);
	}
	fputc('\n', out);
}

/*
 * Older clangs read a pattern as a regular expression, and newer ones as a glob. Both take a
 * backslash before punctuation. What would end the pattern in any of the parsers, or is no
 * printable ASCII, cannot be written, and any one byte stands in for it.
 */
static void put_pattern(FILE *out, const char *symbol)
{
	for (const unsigned char *at = (const unsigned char *)symbol; *at; at++) {
		if (*at <= ' ' || *at > '~' || strchr("@=", *at))
			fputc('?', out);
		else if (strchr("\\*?[]{}().+^$|", *at))
			fprintf(out, "\\%c", *at);
		else
			fputc(*at, out);
	}
}

void luge_skip_list_begin(FILE *out, const char *title)
{
	put_comment(out, title, NULL);
	fputs("[never]\n", out);
}

void luge_skip_list_add(FILE *out, const struct luge_named_function *function, const char *remark)
{
	put_comment(out, function->name, remark);
	fputs("fun:", out);
	put_pattern(out, function->symbol);
	fputc('\n', out);
}
