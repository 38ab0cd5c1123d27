#include "gcc/lines.h"

#include <string.h>

/* Cuts the first word off the text. gcc may put a semicolon between a prefix and its mnemonic. */
static struct luge_span take_word(struct luge_span *text)
{
	struct luge_span word = {text->text, 0};

	while (word.length < text->length && !strchr(" \t;", word.text[word.length]))
		word.length++;
	*text = (struct luge_span){word.text + word.length, text->length - word.length};
	luge_span_skip(text, ";");
	*text = luge_span_trim(*text);
	return word;
}

static bool is_prefix(struct luge_span word)
{
	return luge_span_is(word, "rep") || luge_span_is(word, "notrack");
}

static void parse(struct luge_line *line)
{
	struct luge_span text = luge_span_trim(line->text);

	if (!text.length || text.text[0] == '#') {
		line->kind = LUGE_LINE_COMMENT;
		line->word = text;
		return;
	}
	if (text.text == line->text.text && luge_span_ends(text, ":")) {
		line->kind = LUGE_LINE_LABEL;
		line->word = (struct luge_span){text.text, text.length - 1};
		return;
	}
	/* The one label that shares a line: that of the entry's mark. */
	if (luge_span_skip(&text, "1:"))
		text = luge_span_trim(text);
	line->kind = luge_span_begins(text, ".") ? LUGE_LINE_DIRECTIVE : LUGE_LINE_INSTRUCTION;
	line->word = take_word(&text);
	if (is_prefix(line->word))
		line->word = take_word(&text);
	line->operands = text;
}

bool luge_lines_next(struct luge_lines *lines, struct luge_line *line)
{
	struct luge_span rest = lines->rest;
	const char *newline;
	size_t length;

	if (!rest.length)
		return false;
	newline = memchr(rest.text, '\n', rest.length);
	length = newline ? (size_t)(newline + 1 - rest.text) : rest.length;
	lines->rest = (struct luge_span){rest.text + length, rest.length - length};

	*line = (struct luge_line){.text = {rest.text, length}, .operands = {rest.text, 0}};
	parse(line);
	/* An asm statement's first line is indented, so it cannot pass for one of these. */
	if (luge_span_equals(line->text, luge_span_of("#APP\n")))
		lines->is_in_asm = true;
	else if (luge_span_equals(line->text, luge_span_of("#NO_APP\n")))
		lines->is_in_asm = false;
	line->is_inline_asm = lines->is_in_asm;
	return true;
}

bool luge_line_is(const struct luge_line *line, const char *word)
{
	struct luge_span suffix = line->word;

	return !line->is_inline_asm && line->kind != LUGE_LINE_LABEL &&
	       luge_span_skip(&suffix, word) && (!suffix.length || luge_span_is(suffix, "q"));
}

bool luge_line_mentions(const struct luge_line *line, const char *text)
{
	return !line->is_inline_asm && line->kind == LUGE_LINE_INSTRUCTION &&
	       memmem(line->operands.text, line->operands.length, text, strlen(text));
}
