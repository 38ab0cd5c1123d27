#include "lib/util/escape.h"

#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

uint32_t luge_utf8_next(const char **text)
{
	static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)(*text)++;
	int more = bytes[0] >= 0xf0 ? 3 : 1 + (bytes[0] >= 0xe0);
	uint32_t code = bytes[0] & 0x3fU >> more;

	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return LUGE_REPLACEMENT_CHARACTER;
	for (int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return LUGE_REPLACEMENT_CHARACTER;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return LUGE_REPLACEMENT_CHARACTER;
	*text += more;
	return code;
}

/* Whether the character is a control or a direction override, or stands for a bad byte. */
static bool is_unsafe(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == LUGE_REPLACEMENT_CHARACTER;
}

/* Writes the longest prefix that is safe and has none of `special`, and returns the rest. */
static const char *put_plain(FILE *out, const char *text, const char *special)
{
	const char *end = text;

	for (const char *next = text; !strchr(special, *end) && !is_unsafe(luge_utf8_next(&next));)
		end = next;
	fwrite(text, 1, (size_t)(end - text), out);
	return end;
}

static const char *put_as_bytes(FILE *out, const char *text)
{
	const char *end = text;

	for (luge_utf8_next(&end); text < end; text++)
		fprintf(out, "\\x%02x", (unsigned char)*text);
	return end;
}

void luge_put_visible(FILE *out, const char *text)
{
	while (*(text = put_plain(out, text, "")))
		text = put_as_bytes(out, text);
}

void luge_put_json(FILE *out, const char *text)
{
	const char *start = text;

	fputc('"', out);
	while (*(text = put_plain(out, text, "\"\\/!"))) {
		/* Only "</" and "<!" can end or derail a script element. */
		if ((*text == '/' || *text == '!') && (text == start || text[-1] != '<'))
			fputc(*text++, out);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text++);
		else
			fprintf(out, "\\u%04x", luge_utf8_next(&text));
	}
	fputc('"', out);
}

void luge_put_csv(FILE *out, const char *text)
{
	char first = text[strspn(text, " ")];
	bool quoted = strpbrk(text, ",;\"'") || (first && strchr("=+-@", first));

	if (quoted)
		fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
	while (*(text = put_plain(out, text, "\""))) {
		if (*text == '"') {
			fputs("\"\"", out);
			text++;
		} else {
			text = put_as_bytes(out, text);
		}
	}
	if (quoted)
		fputc('"', out);
}
