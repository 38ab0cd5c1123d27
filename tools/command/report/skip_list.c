#include "command/report/skip_list.h"

#include <string.h>

#include "lib/util/escape.h"
#include "lib/util/human.h"
#include "lib/write/output.h"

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
 * backslash before punctuation. A byte that would end the pattern in any parser, or is not
 * printable ASCII, is written as a wildcard for one byte.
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

FILE *luge_skip_list_open(const char *path, const struct luge_recording *recording,
			  const char *title)
{
	FILE *out = luge_output_open(strcmp(path, "-") ? path : NULL, recording);

	fprintf(out, "# %s, for LUGE_FILTER_FILE or -fxray-attr-list.\n[never]\n", title);
	return out;
}

void luge_skip_list_add(FILE *out, const struct luge_named_function *function, const char *remark)
{
	put_comment(out, function->name, remark);
	fputs("fun:", out);
	put_pattern(out, function->symbol);
	fputc('\n', out);
}

void luge_skip_list_close(size_t count, const char *which)
{
	luge_output_commit_all();
	luge_say(
		"the filter skips %zu function%s%s; give it to luge record --filter-file, or to clang as -fxray-attr-list=FILE",
		count, luge_plural(count), which);
}
