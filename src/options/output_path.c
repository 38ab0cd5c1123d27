#include "options/output_path.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char extension[] = ".luge";

struct builder {
	char *path;
	size_t length; /* PATH_MAX or more once it has overflowed */
	bool has_build_hash;
};

LUGE_PRINTF(2, 3) static void add(struct builder *builder, const char *format, ...)
{
	va_list arguments;

	if (builder->length >= PATH_MAX)
		return;
	va_start(arguments, format);
	builder->length += (size_t)vsnprintf(builder->path + builder->length,
					     PATH_MAX - builder->length, format, arguments);
	va_end(arguments);
}

/* The name after an opening brace. It is empty unless it is sound and a closing brace follows. */
static struct luge_span name_after(const char *brace)
{
	size_t length = strspn(brace + 1,
			       "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");

	return (struct luge_span){brace + 1, brace[1 + length] == '}' ? length : 0};
}

static const char *value_of(struct luge_span name, struct luge_input variables)
{
	while (variables.size) {
		const char *entry = luge_input_text(&variables);

		if (!strncmp(entry, name.text, name.length) && entry[name.length] == '=' &&
		    entry[name.length + 1])
			return entry + name.length + 1;
	}
	return LUGE_OUTPUT_UNSET;
}

/* A value stays within one name, so that it cannot hide the trace or lead it out of its folder. */
static void add_value(struct builder *builder, const char *value)
{
	for (size_t i = 0; value[i]; i++)
		add(builder, "%c", value[i] == '/' || (!i && value[i] == '.') ? '_' : value[i]);
}

/* Returns false at a specifier that it does not know. */
static bool add_pattern(struct builder *builder, const char *pattern,
			const struct luge_output_facts *facts)
{
	for (; *pattern; pattern++) {
		if (*pattern != '%') {
			add(builder, "%c", *pattern);
			continue;
		}
		switch (*++pattern) {
		case 'e':
			add(builder, "%s", facts->program);
			break;
		case 'p':
			add(builder, "%u", facts->pid);
			break;
		case 'h':
			add(builder, "%s", facts->host);
			break;
		case 't':
			add(builder, "%llu", (unsigned long long)facts->start_unix_seconds);
			break;
		case 'm':
			add(builder, "%016llx", (unsigned long long)facts->build_hash);
			builder->has_build_hash = true;
			break;
		case '{':
			if (!name_after(pattern).length)
				return false;
			add_value(builder, value_of(name_after(pattern), facts->variables));
			pattern = strchr(pattern, '}');
			break;
		case '%':
			add(builder, "%%");
			break;
		default:
			return false;
		}
	}
	return true;
}

static const struct luge_output_facts no_facts = {.program = "", .host = ""};

const char *luge_output_socket(const char *pattern)
{
	struct luge_span rest = luge_span_of(pattern);

	return luge_span_skip(&rest, "unix:") ? rest.text : NULL;
}

int luge_output_check(const char *pattern, struct luge_problem *problem)
{
	const char *socket = luge_output_socket(pattern);
	struct builder discard = {.length = PATH_MAX};

	if (!add_pattern(&discard, pattern, &no_facts))
		return luge_problem_set(
			problem, "use a path with only %%e, %%p, %%h, %%t, %%m, %%{NAME} and %%%%");
	if (socket && !*luge_base_name(socket))
		return luge_problem_set(problem,
					"use unix: with the path of luge collect's socket");
	if (socket && discard.has_build_hash)
		return luge_problem_set(
			problem,
			"use unix: without %%m, and luge merge on the files that are saved");
	return 0;
}

bool luge_output_is_shared(const char *pattern)
{
	struct builder discard = {.length = PATH_MAX};

	return add_pattern(&discard, pattern, &no_facts) && discard.has_build_hash;
}

struct luge_span luge_output_next_variable(const char **pattern)
{
	for (const char *sign; (sign = strchr(*pattern, '%')) && sign[1];) {
		*pattern = sign + 2;
		if (sign[1] == '{')
			return name_after(sign + 1);
	}
	return luge_span_of("");
}

int luge_output_expand(const char *pattern, const struct luge_output_facts *facts,
		       char path[PATH_MAX])
{
	struct builder builder = {.path = path};

	path[0] = '\0';
	if (pattern[0] != '/')
		add(&builder, "%s/", facts->folder);
	add_pattern(&builder, pattern, facts);
	if (!*luge_base_name(pattern))
		add_pattern(&builder, LUGE_DEFAULT_OUTPUT, facts);
	return builder.length < PATH_MAX ? 0 : -ENAMETOOLONG;
}

size_t luge_output_stem_length(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcmp(dot, extension) ? (size_t)(dot - path) : strlen(path);
}

int luge_output_number(const char *path, unsigned number, char numbered[PATH_MAX])
{
	struct builder builder = {.path = numbered};
	size_t stem = luge_output_stem_length(path);

	numbered[0] = '\0';
	add(&builder, "%.*s.%u%s", (int)stem, path, number, path + stem);
	return builder.length < PATH_MAX ? 0 : -ENAMETOOLONG;
}
