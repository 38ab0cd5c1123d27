#include "command/filter_output.h"

#include <string.h>

#include "lib/util/escape.h"
#include "lib/util/human.h"
#include "lib/write/output.h"

/* The comment has a line of its own, since clang takes no comment after a pattern. */
void luge_filter_output_begin(FILE *out, const char *name, const char *remark)
{
	fputs("# ", out);
	luge_put_visible(out, name);
	if (remark) {
		fputs(": ", out);
		luge_put_visible(out, remark);
	}
	fputs("\nfun:", out);
}

/*
 * Older clangs read a pattern as a regular expression, and newer ones as a glob. Both take a
 * backslash before punctuation. A byte that would end the pattern in any parser, or is not
 * printable ASCII, is written as a wildcard for one byte.
 */
void luge_filter_output_literal(FILE *out, const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at <= ' ' || *at > '~' || strchr("@=", *at))
			fputc('?', out);
		else if (strchr("\\*?[]{}().+^$|", *at))
			fprintf(out, "\\%c", *at);
		else
			fputc(*at, out);
	}
}

FILE *luge_filter_output_open(const char *path, const struct luge_recording *recording,
			      const char *title, enum luge_verdict verdict)
{
	FILE *out = luge_output_open(strcmp(path, "-") ? path : NULL,
				     recording ? recording : &(struct luge_recording){0});

	fprintf(out, "# %s, for LUGE_FILTER_FILE or -fxray-attr-list.\n[%s]\n", title,
		verdict == LUGE_FILTER_ONLY ? "always" : "never");
	return out;
}

void luge_filter_output_skip(FILE *out, const struct luge_named_function *function,
			     const char *remark)
{
	luge_filter_output_begin(out, function->name, remark);
	luge_filter_output_literal(out, function->symbol);
	fputc('\n', out);
}

void luge_filter_output_close_skips(size_t count, const char *which)
{
	luge_output_commit_all();
	luge_say(
		"the filter skips %zu function%s%s; give it to luge record --filter-file, or to clang as -fxray-attr-list=FILE",
		count, luge_plural(count), which);
}
