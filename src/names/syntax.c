#include "names/syntax.h"

#include <string.h>

static bool is_in_word(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_' || c == '$' || (unsigned char)c > 0x7f;
}

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static struct luge_span from(struct luge_span text, size_t offset)
{
	return (struct luge_span){text.text + offset, text.length - offset};
}

/* LLVM writes the template "operator< <int>" as "operator<<int>", and "operator<< <int>" likewise.
 */
static bool opens_arguments(struct luge_span text, size_t offset)
{
	return offset < text.length && is_in_word(text.text[offset]);
}

size_t luge_name_operator(struct luge_span text)
{
	/* Each comes before any that it begins with. */
	static const char *const signs[] = {
		" new[]", " delete[]", "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=",
		">=",     "->",        "==",  "!=",  "&&",  "||",  "++", "--", "+=", "-=", "*=",
		"/=",     "%=",        "^=",  "&=",  "|=",  "<",   ">",  ",",  "+",  "-",  "*",
		"/",      "%",         "^",   "&",   "|",   "~",   "!",  "=",
	};
	size_t word = strlen("operator");

	if (!luge_span_begins(text, "operator"))
		return 0;
	for (size_t i = 0; i < LUGE_COUNT_OF(signs); i++) {
		size_t length = word + strlen(signs[i]);

		if (luge_span_begins(from(text, word), signs[i]) &&
		    !(is_one_of(text.text[length - 1], "<,") && opens_arguments(text, length)))
			return length;
	}
	return 0;
}

static size_t word_length(struct luge_span text)
{
	size_t length = luge_name_operator(text);

	if (length)
		return length;
	while (length < text.length && is_in_word(text.text[length]))
		length++;
	return length;
}

/* In "a < b", "a << b", "a <= b" and "f() -> T", a sign is no bracket. */
static size_t sign_length(struct luge_span text, size_t at)
{
	static const char *const signs[] = {" < ", " << ", " <= ", " <=> ", "->"};

	for (size_t i = 0; is_one_of(text.text[at], " -") && i < LUGE_COUNT_OF(signs); i++) {
		if (luge_span_begins(from(text, at), signs[i]))
			return strlen(signs[i]);
	}
	return 0;
}

/* Inside any other bracket, an angle bracket can be a comparison, and so is not counted. */
static size_t group_length(struct luge_span text)
{
	size_t angles = 0, others = 0, at = 0;

	do {
		size_t skipped = word_length(from(text, at));
		char c = text.text[at];

		skipped = skipped ? skipped : sign_length(text, at);
		at += skipped ? skipped : 1;
		if (skipped)
			continue;
		if (is_one_of(c, "([{"))
			others++;
		else if (others)
			others -= is_one_of(c, ")]}");
		else
			angles = angles + (c == '<') - (c == '>');
	} while ((angles || others) && at < text.length);
	return at;
}

size_t luge_name_part(struct luge_span text)
{
	size_t length = word_length(text);

	if (length)
		return length;
	return is_one_of(text.text[0], "<([{") ? group_length(text) : 1;
}

/* What follows the parameters of an enclosing function, as of a lambda's, has a "::" in it. */
struct luge_span luge_name_without_parameters(struct luge_span name)
{
	size_t length = name.length;

	for (struct luge_span rest = name; rest.length;) {
		struct luge_span part = luge_name_take_part(&rest);

		if (part.text[0] == '(' && part.text > name.text)
			length = (size_t)(part.text - name.text);
		else if (part.text[0] == ':')
			length = name.length;
	}
	return (struct luge_span){name.text, length};
}

/* The type of a conversion operator has scopes of its own. */
struct luge_span luge_name_without_scope(struct luge_span name)
{
	struct luge_span own = name;

	for (struct luge_span rest = name; rest.length && !luge_span_begins(rest, "operator ");) {
		if (luge_name_take_part(&rest).text[0] == ':' && rest.length)
			own = rest;
	}
	return own;
}
