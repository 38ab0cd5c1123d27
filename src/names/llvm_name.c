#include "names/llvm_name.h"

#include "names/syntax.h"

static void put(struct luge_bytes *out, const char *begin, const char *end)
{
	luge_bytes_put(out, begin, (size_t)(end - begin));
}

/* Copies a beginning such as "virtual thunk to ", whose spaces end no return type. */
static void take_preamble(struct luge_span *text, struct luge_bytes *out)
{
	static const char *const preambles[] = {
		"virtual thunk to ",
		"non-virtual thunk to ",
		"covariant return thunk to ",
		"thread-local wrapper routine for ",
		"thread-local initialization routine for ",
		"initializer for module ",
		"invocation function for block in ",
		"transaction clone for ",
	};
	const char *begin = text->text;

	for (size_t i = 0; i < LUGE_COUNT_OF(preambles) && !luge_span_skip(text, preambles[i]);)
		i++;
	put(out, begin, text->text);
}

/* Whether what follows a space belongs to the parameters before that. */
static bool is_qualifier(struct luge_span rest)
{
	static const char *const words[] = {"const", "volatile", "restrict", "&"};
	struct luge_span part = rest.length ? luge_name_take_part(&rest) : rest;

	for (size_t i = 0; i < LUGE_COUNT_OF(words); i++) {
		if (luge_span_equals(part, luge_span_of(words[i])))
			return true;
	}
	return luge_span_begins(part, "[");
}

/* A clause lasts to the end, unless it is that of the function in which a lambda is defined. */
static void skip_constraints(struct luge_span *rest)
{
	while (rest->length && !luge_span_begins(*rest, "::'lambda") &&
	       !luge_span_begins(*rest, "::$_"))
		luge_name_take_part(rest);
}

/* A function that returns a pointer to a function or an array is written inside that type. */
static struct luge_span inside_declarator(struct luge_span group)
{
	group.length -= luge_span_ends(group, ")");
	while (luge_span_skip(&group, "(") || luge_span_skip(&group, "*") ||
	       luge_span_skip(&group, "&"))
		;
	return group;
}

/* The name begins after the last space that is neither in brackets nor a part of it. */
void luge_llvm_name_put(struct luge_span text, bool has_parameters, struct luge_bytes *out)
{
	bool is_in_operator = false, has_unwrapped = false;
	size_t start;

	take_preamble(&text, out);
	start = out->size;
	while (text.length) {
		struct luge_span part = luge_name_take_part(&text);
		bool is_space = part.text[0] == ' ';

		if (is_space && luge_span_begins(text, "requires ")) {
			skip_constraints(&text);
		} else if (is_space && !is_in_operator && !is_qualifier(text)) {
			out->size = start;
			if (!has_unwrapped &&
			    (luge_span_begins(text, "(*") || luge_span_begins(text, "(&"))) {
				text = inside_declarator(luge_name_take_part(&text));
				has_unwrapped = true;
			}
		} else {
			put(out, part.text, part.text + part.length);
			is_in_operator = luge_span_equals(part, luge_span_of("operator")) ||
					 (is_in_operator && part.text[0] != '(');
		}
	}
	if (!has_parameters && !out->failed && out->size)
		out->size = luge_name_without_parameters(
				    (struct luge_span){(const char *)out->data, out->size})
				    .length;
}
