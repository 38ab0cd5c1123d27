#include "options/filter_file.h"

#include <errno.h>
#include <string.h>

#include "options/whole_file.h"

struct parser {
	struct luge_name_filter *filter;
	bool in_section;
	enum luge_verdict verdict;
	bool lists_always;
	bool never_everything;
};

/* Lines end in LF, CRLF or CR. */
static struct luge_span take_line(struct luge_span *content)
{
	struct luge_span line = {content->text, 0};

	while (line.length < content->length && line.text[line.length] != '\n' &&
	       line.text[line.length] != '\r')
		line.length++;
	content->text += line.length;
	content->length -= line.length;
	luge_span_skip(content, "\r");
	luge_span_skip(content, "\n");
	return line;
}

/* A comment starts a line or follows a space; "{lambda()#1}" has none. */
static struct luge_span without_comment(struct luge_span line)
{
	for (size_t i = 0; i < line.length; i++) {
		if (line.text[i] == '#' &&
		    (!i || line.text[i - 1] == ' ' || line.text[i - 1] == '\t'))
			line.length = i;
	}
	return luge_span_trim(line);
}

/* Drops "=arg1", which asks the compiler for a kind of sled. */
static struct luge_span without_category(struct luge_span glob)
{
	static const char category[] = "=arg1";
	size_t length = strlen(category);

	if (glob.length > length && !memcmp(glob.text + glob.length - length, category, length))
		glob.length -= length;
	return glob;
}

static const char *parse_section(struct parser *parser, struct luge_span name)
{
	if (!name.length || name.text[name.length - 1] != ']')
		return "close the section's name with ]";
	name = luge_span_trim((struct luge_span){name.text, name.length - 1});
	if (!luge_span_is(name, "always") && !luge_span_is(name, "never"))
		return "the sections are [always] and [never]";
	parser->in_section = true;
	parser->verdict = luge_span_is(name, "always") ? LUGE_FILTER_ONLY : LUGE_FILTER_SKIP;
	return NULL;
}

static int add_pattern(struct parser *parser, bool is_source, struct luge_span glob)
{
	struct luge_bytes text = {.allocator = parser->filter->allocator};
	int error;

	if (!is_source)
		return luge_name_filter_add(parser->filter, parser->verdict, glob);
	luge_bytes_put(&text, "src:", strlen("src:"));
	luge_bytes_put(&text, glob.text, glob.length);
	error = text.failed ? -ENOMEM
			    : luge_name_filter_add(
				      parser->filter, parser->verdict,
				      (struct luge_span){(const char *)text.data, text.size});
	luge_bytes_release(&text);
	return error;
}

/* Returns NULL, or the remedy for a bad line. */
static const char *parse_line(struct parser *parser, struct luge_span line)
{
	bool is_function, is_source;

	if (luge_span_skip(&line, "["))
		return parse_section(parser, line);
	is_function = luge_span_skip(&line, "fun");
	is_source = !is_function && luge_span_skip(&line, "src");
	line = luge_span_trim(line);
	if (!(is_function || is_source) || !luge_span_skip(&line, ":") || !line.length)
		return "write fun:GLOB, src:GLOB, [always] or [never]";
	if (!parser->in_section)
		return "put it under [always] or [never]";
	line = without_category(luge_span_trim(line));
	parser->lists_always |= parser->verdict == LUGE_FILTER_ONLY;
	if (parser->verdict != LUGE_FILTER_SKIP || !luge_span_is(line, "*"))
		return luge_name_filter_remedy(add_pattern(parser, is_source, line));
	parser->never_everything = true;
	return NULL;
}

int luge_name_filter_parse_file(struct luge_name_filter *filter, const char *name,
				struct luge_span content, struct luge_problem *problem)
{
	struct parser parser = {.filter = filter};

	if (content.length && memchr(content.text, '\0', content.length))
		return luge_problem_set(
			problem, "the filter file %s is binary or UTF-16; save it as UTF-8 text",
			name);
	for (size_t number = 1; content.length; number++) {
		struct luge_span line = take_line(&content);
		const char *remedy;

		/* Skip a byte order mark on any line, since files get concatenated. */
		luge_span_skip(&line, "\xef\xbb\xbf");
		line = without_comment(line);
		remedy = line.length ? parse_line(&parser, line) : NULL;
		line.length = LUGE_MIN(line.length, 120);
		if (remedy)
			return luge_problem_set(problem, "%s:%zu: cannot use '%.*s': %s", name,
						number, LUGE_SPAN_ARGS(line), remedy);
	}
	/* For clang, "never *" beside an [always] list means "only these", as that list does. */
	if (parser.never_everything && !parser.lists_always &&
	    luge_name_filter_add(filter, LUGE_FILTER_SKIP, luge_span_of("*")) < 0)
		return luge_problem_set(problem, "there is no memory for the filter file %s", name);
	return 0;
}

static int add_file(struct luge_name_filter *filter, const char *path, struct luge_problem *problem)
{
	struct luge_bytes content = {.allocator = filter->allocator};
	int error = luge_whole_file_read(path, &content);

	if (error)
		luge_problem_set(
			problem,
			"cannot read the filter file %s: %s; name a text file under 64 MiB", path,
			luge_error_text(error));
	else
		error = luge_name_filter_parse_file(
			filter, path, (struct luge_span){(const char *)content.data, content.size},
			problem);
	luge_bytes_release(&content);
	return error;
}

int luge_name_filter_add_settings(struct luge_name_filter *filter,
				  const struct luge_settings *settings,
				  struct luge_problem *problem)
{
	int error = luge_name_filter_add_list(filter, LUGE_FILTER_ONLY, settings->only);

	if (error)
		return luge_problem_set(problem, "cannot use LUGE_ONLY: %s",
					luge_name_filter_remedy(error));
	error = luge_name_filter_add_list(filter, LUGE_FILTER_SKIP, settings->skip);
	if (error)
		return luge_problem_set(problem, "cannot use LUGE_SKIP: %s",
					luge_name_filter_remedy(error));
	return settings->filter_file ? add_file(filter, settings->filter_file, problem) : 0;
}
