/*
 * Reads assembly as gcc writes it, in either syntax: one statement to a line. What came from an asm
 * statement is told apart, since it can be anything.
 */
#pragma once

#include "base/text.h"

enum luge_line_kind {
	LUGE_LINE_COMMENT, /* or empty */
	LUGE_LINE_LABEL,
	LUGE_LINE_DIRECTIVE,
	LUGE_LINE_INSTRUCTION,
};

struct luge_line {
	enum luge_line_kind kind;
	bool is_inline_asm;
	struct luge_span text; /* all of it, with its newline */
	/* A label's name, a directive, a mnemonic without its prefixes, or a whole comment. */
	struct luge_span word;
	struct luge_span operands; /* the rest, with any comment */
};

/* Set `rest` to text that begins outside any asm statement, and zero the other member. */
struct luge_lines {
	struct luge_span rest;
	bool is_in_asm;
};

/* Returns false at the end of the text. */
bool luge_lines_next(struct luge_lines *lines, struct luge_line *line);

static inline const char *luge_line_end(const struct luge_line *line)
{
	return line->text.text + line->text.length;
}

/* Whether the compiler wrote the line, and its word is this one, with or without a suffix q. */
bool luge_line_is(const struct luge_line *line, const char *word);

/* Whether the compiler wrote the line, and it is an instruction with this in its operands. */
bool luge_line_mentions(const struct luge_line *line, const char *text);
