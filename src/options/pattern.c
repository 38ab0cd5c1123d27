#include "options/pattern.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "names/demangle.h"
#include "names/syntax.h"
#include "options/braces.h"
#include "options/glob.h"

#define SOURCE_PREFIX "src:"

/* "src::parse" is a function in the namespace src. */
static bool skip_source_prefix(struct luge_span *text)
{
	return !luge_span_begins(*text, SOURCE_PREFIX ":") &&
	       luge_span_begins(*text, SOURCE_PREFIX) && luge_span_skip(text, SOURCE_PREFIX);
}

/* Returns whether the name is that of a source file. */
static bool split(struct luge_span text, struct luge_span *name, struct luge_span *module)
{
	bool is_source = skip_source_prefix(&text);
	const char *at = memchr(text.text, '@', text.length);
	size_t length = at ? (size_t)(at - text.text) : text.length;

	*name = luge_span_trim((struct luge_span){text.text, length});
	*module = at ? luge_span_trim((struct luge_span){at + 1, text.length - length - 1})
		     : (struct luge_span){0};
	if (at && !name->length)
		*name = luge_span_of("*");
	return is_source;
}

static bool has(struct luge_span text, const char *part)
{
	return memmem(text.text, text.length, part, strlen(part));
}

/* A remark such as "partial" or "also inlined" does not say which function is meant. */
static void add_qualifier(struct luge_qualifiers *qualifiers, struct luge_span text)
{
	if (has(text, " ") || has(text, "...") || luge_span_is(text, "partial"))
		return;
	if (luge_span_begins(text, "0x"))
		qualifiers->address = text;
	else if (has(text, ":"))
		qualifiers->source = text;
	else if (luge_span_is(text, "complete") || luge_span_is(text, "base") ||
		 luge_span_is(text, "deleting"))
		qualifiers->variant = text;
	else
		qualifiers->module = text;
}

/* Returns the text before them. In "f() [clone .cold]", the brackets are a part of a spelling. */
static struct luge_span take_qualifiers(struct luge_span text, struct luge_qualifiers *qualifiers)
{
	struct luge_span label = text;

	for (struct luge_span rest = text; rest.length;) {
		bool is_qualifier = luge_span_begins(rest, " [") &&
				    !luge_span_begins(rest, " [clone ") &&
				    luge_span_skip(&rest, " ");
		struct luge_span part = luge_name_take_part(&rest);

		if (!is_qualifier || !luge_span_ends(part, "]"))
			continue;
		label.length = LUGE_MIN(label.length, (size_t)(part.text - 1 - text.text));
		add_qualifier(qualifiers, (struct luge_span){part.text + 1, part.length - 2});
	}
	return label;
}

/* The dots of a variadic function are no sign that a view has shortened its name. */
static bool is_shortened(struct luge_span name)
{
	return has(name, "<...>") || luge_span_ends(name, "...") || has(name, "(...)") ||
	       has(name, "…") || has(luge_name_without_parameters(name), "...");
}

/* What was left out is not known, so this stands for all the instances and overloads. */
static void put_unshortened(struct luge_span name, struct luge_bytes *out)
{
	struct luge_bytes plain = {.allocator = out->allocator};

	luge_name_put_plain(luge_name_without_parameters(name), &plain);
	for (struct luge_span rest = {(const char *)plain.data, plain.size}; rest.length;) {
		if (luge_span_skip(&rest, "...") || luge_span_skip(&rest, "…")) {
			luge_bytes_put(out, "*", 1);
		} else {
			luge_bytes_put(out, rest.text++, 1);
			rest.length--;
		}
	}
	out->failed |= plain.failed;
	luge_bytes_release(&plain);
}

/* A label that is pasted from a view can have qualifiers, and can have been shortened. */
static void expand_label(struct luge_pattern *pattern)
{
	struct luge_span label = take_qualifiers(luge_span_of(pattern->text), &pattern->qualifiers);
	struct luge_span name, module;

	split(label, &name, &module);
	if (is_shortened(name))
		put_unshortened(name, &pattern->expansions);
	else if (pattern->text[label.length])
		luge_bytes_put(&pattern->expansions, name.text, name.length);
	else
		return;
	if (!module.length && pattern->text[label.length])
		module = pattern->module;
	luge_bytes_put(&pattern->expansions, "@", 1);
	luge_bytes_put(&pattern->expansions, module.text, module.length);
	luge_bytes_put_text(&pattern->expansions, "");
}

int luge_pattern_parse(struct luge_pattern *pattern, struct luge_span text,
		       struct luge_allocator *allocator)
{
	int error;

	*pattern = (struct luge_pattern){.text = luge_copy_text(allocator, text.text, text.length),
					 .expansions.allocator = allocator};
	if (!pattern->text)
		return -ENOMEM;
	pattern->is_source = split(luge_span_of(pattern->text), &pattern->name, &pattern->module);
	error = luge_braces_expand(text, &pattern->expansions);
	if (!error && !pattern->is_source)
		expand_label(pattern);
	if (!error && pattern->expansions.failed)
		error = -ENOMEM;
	if (error)
		luge_pattern_release(pattern);
	return error;
}

void luge_pattern_release(struct luge_pattern *pattern)
{
	luge_release(pattern->expansions.allocator, pattern->text, strlen(pattern->text) + 1);
	luge_bytes_release(&pattern->expansions);
}

bool luge_pattern_is_literal(const struct luge_pattern *pattern)
{
	return !pattern->is_source && !pattern->expansions.size &&
	       !luge_glob_has_wildcards(pattern->name);
}

/* A name pasted from a report matches, even when it has brackets in it, as "f[abi:cxx11]" does. */
static bool matches_text(struct luge_span glob, struct luge_span text)
{
	return luge_glob_matches(glob, text) || luge_span_equals(glob, text);
}

static bool matches_module(struct luge_span glob, const char *path)
{
	return !glob.length || matches_text(glob, luge_span_of(luge_base_name(path))) ||
	       matches_text(glob, luge_span_of(path));
}

/* The whole path, or what follows any of its slashes. */
static bool matches_file(struct luge_span glob, const char *path)
{
	luge_span_skip(&glob, "./");
	for (; path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL) {
		if (matches_text(glob, luge_span_of(path)))
			return true;
	}
	return false;
}

static bool matches_name(struct luge_span glob, const struct luge_name_set *spellings)
{
	for (size_t i = 0; i < spellings->count; i++) {
		if (matches_text(glob, spellings->texts[i]))
			return true;
	}
	return false;
}

LUGE_PRINTF(2, 3) static bool allows(struct luge_span qualifier, const char *format, ...)
{
	char text[NAME_MAX + sizeof(":4294967295")];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return !qualifier.length || luge_span_equals(qualifier, luge_span_of(text));
}

/* Where sources are not known, a label with one selects all the namesakes. */
static bool qualifies(const struct luge_qualifiers *qualifiers,
		      const struct luge_candidate *candidate, const char *symbol)
{
	const char *variant = qualifiers->variant.length ? luge_demangle_variant(symbol) : NULL;

	return allows(qualifiers->variant, "%s", variant ? variant : "") &&
	       allows(qualifiers->address, "%#llx", (unsigned long long)candidate->address) &&
	       allows(qualifiers->module, "%s", luge_base_name(candidate->module_path)) &&
	       (!candidate->file || allows(qualifiers->source, "%s:%u",
					   luge_base_name(candidate->file), candidate->line));
}

static bool parts_match(bool is_source, struct luge_span name, struct luge_span module,
			const struct luge_candidate *candidate,
			const struct luge_name_set *spellings)
{
	return (is_source ? matches_file(name, candidate->file) : matches_name(name, spellings)) &&
	       matches_module(module, candidate->module_path);
}

/* Braces also stand for themselves, since a name can have a list in them: "get<Point{1, 2}>". */
bool luge_pattern_matches(const struct luge_pattern *pattern,
			  const struct luge_candidate *candidate, const char *symbol,
			  const struct luge_name_set *spellings)
{
	struct luge_input rest = {.data = pattern->expansions.data,
				  .size = pattern->expansions.size};

	if (parts_match(pattern->is_source, pattern->name, pattern->module, candidate, spellings))
		return true;
	while (rest.size) {
		struct luge_span name, module;
		bool is_source = split(luge_span_of(luge_input_text(&rest)), &name, &module);

		if (parts_match(is_source, name, module, candidate, spellings))
			return qualifies(&pattern->qualifiers, candidate, symbol);
	}
	return false;
}
