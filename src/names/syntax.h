/* The brackets of a demangled name. Any text is accepted, and each function takes linear time. */
#pragma once

#include "base/text.h"

/*
 * The length of the first part of a text that is not empty. A part is a bracket with all up to its
 * match or the end, an operator's name such as "operator<<" or "operator new[]", a word, or any
 * other byte.
 */
size_t luge_name_part(struct luge_span text);

/* Consumes and returns that part. */
static inline struct luge_span luge_name_take_part(struct luge_span *text)
{
	struct luge_span part = {text->text, luge_name_part(*text)};

	text->text += part.length;
	text->length -= part.length;
	return part;
}

/* The length of the symbolic operator's name that the text begins with, as "operator,"; or 0. */
size_t luge_name_operator(struct luge_span text);

/* Without its parameters and what follows them. A name that has none stays as it is. */
struct luge_span luge_name_without_parameters(struct luge_span name);

/* What follows the last "::" of a name that has no parameters. */
struct luge_span luge_name_without_scope(struct luge_span name);
