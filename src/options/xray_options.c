#include "options/xray_options.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "format/layout.h"
#include "options/output_path.h"
#include "options/settings.h"
#include "options/units.h"

#define GENERAL "XRAY_OPTIONS"
#define BASIC "XRAY_BASIC_OPTIONS"
#define FDR "XRAY_FDR_OPTIONS"
#define MODES "xray-basic|xray-fdr|xray-profiling"
#define THRESHOLD "func_duration_threshold_us"
#define SEPARATORS " \t\r\n,:"

enum {
	/* XRay's defaults, for when only one of the two is set. */
	FDR_BUFFER_BYTES = 16384,
	FDR_BUFFER_COUNT = 100,
};

struct translation {
	struct luge_input entries;
	struct luge_bytes *out; /* NULL if the options are only being checked */
	struct luge_problem *problem;
	int error;
};

struct option {
	const char *variable;
	const char *name;
	struct luge_span value; /* its text is NULL if the option is not set */
};

static const char *value_in(const char *entry, const char *variable)
{
	size_t length = strlen(variable);

	return !strncmp(entry, variable, length) && entry[length] == '=' ? entry + length + 1
									 : NULL;
}

bool luge_xray_options_own(const char *entry)
{
	return value_in(entry, GENERAL) || value_in(entry, BASIC) || value_in(entry, FDR);
}

/* An empty value is unset, and gives "". */
static const char *value_of(const struct translation *translation, const char *variable)
{
	for (struct luge_input input = translation->entries; input.size;) {
		const char *value = value_in(luge_input_text(&input), variable);

		if (value && luge_span_trim(luge_span_of(value)).length)
			return value;
	}
	return "";
}

static void refuse(struct translation *translation, const struct option *option,
		   const char *accepted)
{
	if (!translation->error)
		translation->error = luge_problem_set(
			translation->problem, "%s in %s cannot be '%.*s': use %s", option->name,
			option->variable, LUGE_SPAN_ARGS(option->value), accepted);
}

/* Consumes a value, which may be in quotes. Its text is NULL if they are not closed. */
static struct luge_span take_value(const char **text)
{
	bool is_quoted = **text == '"' || **text == '\'';
	const char *start = *text + is_quoted;
	const char *end = is_quoted ? strchr(start, **text) : start + strcspn(start, SEPARATORS);

	if (!end)
		return (struct luge_span){0};
	*text = end + is_quoted;
	return (struct luge_span){start, (size_t)(end - start)};
}

/* The last setting of an option counts. */
static struct option find(struct translation *translation, const char *variable, const char *name)
{
	struct option option = {.variable = variable, .name = name};
	const char *text = value_of(translation, variable);

	while (*(text += strspn(text, SEPARATORS))) {
		struct luge_span key = {text, strcspn(text, "=" SEPARATORS)};
		struct luge_span value = {0};

		text += key.length;
		if (*text++ == '=')
			value = take_value(&text);
		if (!value.text) {
			translation->error = luge_problem_set(
				translation->problem,
				"%s cannot have '%.*s' without a value: use NAME=VALUE, and close any quotes",
				variable, LUGE_SPAN_ARGS(key));
			break;
		}
		if (key.length == strlen(name) && !memcmp(key.text, name, key.length))
			option.value = value;
	}
	return option;
}

/* Each returns whether the option is set. */

static bool find_switch(struct translation *translation, const char *variable, const char *name,
			bool *value)
{
	struct option option = find(translation, variable, name);

	if (option.value.text && luge_parse_switch(option.value, value) < 0)
		refuse(translation, &option, "true or false");
	return option.value.text && !translation->error;
}

static bool find_number(struct translation *translation, const char *variable, const char *name,
			uint64_t *value)
{
	struct option option = find(translation, variable, name);

	if (option.value.text && (luge_parse_count(option.value, value) < 0 || *value > UINT32_MAX))
		refuse(translation, &option, "a whole number, up to 4294967295");
	return option.value.text && !translation->error;
}

/* Basic and FDR mode once had their options in the general variable, with a prefix. */
static bool find_mode_number(struct translation *translation, const char *variable,
			     const char *name, uint64_t *value)
{
	char old_name[64];

	snprintf(old_name, sizeof(old_name), "xray_%s_log_%s",
		 strcmp(variable, FDR) ? "naive" : "fdr", name);
	return find_number(translation, variable, name, value) ||
	       find_number(translation, GENERAL, old_name, value);
}

/* Starts an entry, unless the user has set that variable. */
static bool begin_entry(struct translation *translation, const char *variable)
{
	if (!translation->out || *value_of(translation, variable))
		return false;
	luge_bytes_put(translation->out, variable, strlen(variable));
	luge_bytes_put(translation->out, "=", 1);
	return true;
}

LUGE_PRINTF(3, 4)
static void set(struct translation *translation, const char *variable, const char *format, ...)
{
	va_list arguments;
	char value[32];

	va_start(arguments, format);
	vsnprintf(value, sizeof(value), format, arguments);
	va_end(arguments);
	if (begin_entry(translation, variable))
		luge_bytes_put_text(translation->out, value);
}

static bool find_mode(struct translation *translation, unsigned *mode)
{
	struct option option = find(translation, GENERAL, "xray_mode");
	bool is_fdr = false;

	if (option.value.length) {
		if (luge_parse_choice(option.value, MODES, mode) < 0)
			refuse(translation, &option, "xray-basic, xray-fdr or xray-profiling");
		return !translation->error;
	}
	find_switch(translation, GENERAL, "xray_fdr_log", &is_fdr);
	*mode = is_fdr ? LUGE_MODE_RING : LUGE_MODE_TRACE;
	return is_fdr;
}

/* Returns the mode that will be in force. */
static unsigned translate_mode(struct translation *translation)
{
	static const char *const names[] = {"trace", "ring", "profile"};
	unsigned mode = LUGE_MODE_TRACE;

	if (find_mode(translation, &mode))
		set(translation, "LUGE_MODE", "%s", names[mode]);
	luge_parse_choice(luge_span_of(value_of(translation, "LUGE_MODE")), LUGE_MODE_CHOICES,
			  &mode);
	return mode;
}

static void translate_output(struct translation *translation)
{
	struct luge_span base = find(translation, GENERAL, "xray_logfile_base").value;

	if (!base.text || !begin_entry(translation, "LUGE_OUTPUT"))
		return;
	/* The base is a file path, even if it starts with "unix:". */
	if (luge_span_skip(&(struct luge_span){base.text, base.length}, "unix:"))
		luge_bytes_put(translation->out, "./", 2);
	for (size_t i = 0; i < base.length; i++)
		luge_bytes_put(translation->out, base.text[i] == '%' ? "%%" : &base.text[i],
			       base.text[i] == '%' ? 2 : 1);
	luge_bytes_put_text(translation->out, LUGE_DEFAULT_OUTPUT);
}

static void set_buffer(struct translation *translation, uint64_t bytes)
{
	bytes = LUGE_MIN(LUGE_MAX(bytes, LUGE_RING_MIN_BYTES), LUGE_RING_MAX_BYTES);
	set(translation, "LUGE_BUFFER", "%llu", (unsigned long long)bytes);
}

static void translate_threshold(struct translation *translation, const char *variable)
{
	uint64_t us;

	if (find_mode_number(translation, variable, THRESHOLD, &us))
		set(translation, "LUGE_MIN_TIME", "%lluus", (unsigned long long)us);
}

static void translate_basic(struct translation *translation)
{
	uint64_t number;

	translate_threshold(translation, BASIC);
	if (find_mode_number(translation, BASIC, "max_stack_depth", &number) && number)
		set(translation, "LUGE_MAX_DEPTH", "%u",
		    (unsigned)LUGE_MIN(number, LUGE_FUNCTION_ID_LIMIT));
	if (find_mode_number(translation, BASIC, "thread_buffer_size", &number))
		set_buffer(translation, number * LUGE_SLOT_BYTES);
}

static void translate_fdr(struct translation *translation)
{
	uint64_t bytes = FDR_BUFFER_BYTES, count = FDR_BUFFER_COUNT;
	bool has_bytes = find_number(translation, FDR, "buffer_size", &bytes);
	bool has_count = find_number(translation, FDR, "buffer_max", &count);

	translate_threshold(translation, FDR);
	if (has_bytes || has_count)
		set_buffer(translation, bytes * count);
}

int luge_xray_options_translate(struct luge_input entries, struct luge_bytes *out,
				struct luge_problem *problem)
{
	struct translation translation = {entries, out, problem, 0};
	unsigned mode = translate_mode(&translation);
	uint64_t verbosity;
	bool patches;

	if (find_switch(&translation, GENERAL, "patch_premain", &patches))
		set(&translation, "LUGE_START", "%s", patches ? "on" : "off");
	if (find_number(&translation, GENERAL, "verbosity", &verbosity) && verbosity)
		set(&translation, "LUGE_LOG", "%s", verbosity > 1 ? "debug" : "info");
	translate_output(&translation);
	if (mode == LUGE_MODE_TRACE)
		translate_basic(&translation);
	if (mode == LUGE_MODE_RING)
		translate_fdr(&translation);
	return translation.error;
}

static void read_fdr(struct translation *translation, struct luge_xray_options *options)
{
	uint64_t us = 0;

	find_number(translation, FDR, "buffer_size", &options->buffer_bytes);
	find_number(translation, FDR, "buffer_max", &options->buffer_count);
	find_switch(translation, FDR, "no_file_flush", &options->keeps_in_memory);
	find_mode_number(translation, FDR, THRESHOLD, &us);
	options->threshold_ns = us * 1000;
}

int luge_xray_options_read(struct luge_input entries, struct luge_xray_options *options,
			   struct luge_problem *problem)
{
	struct translation translation = {entries, NULL, problem, 0};

	*options = (struct luge_xray_options){.buffer_bytes = FDR_BUFFER_BYTES,
					      .buffer_count = FDR_BUFFER_COUNT};
	if (find_mode(&translation, &options->mode))
		options->has_mode = true;
	else
		find_switch(&translation, GENERAL, "xray_naive_log", &options->has_mode);
	find_switch(&translation, GENERAL, "patch_premain", &options->patches_at_load);
	if (options->mode == LUGE_MODE_RING)
		read_fdr(&translation, options);
	return translation.error ? translation.error
				 : luge_xray_options_translate(entries, NULL, problem);
}

bool luge_xray_options_are_overruled(struct luge_input entries)
{
	static const char *const variables[] = {"LUGE_MODE", "LUGE_START", "LUGE_CONTROL",
						LUGE_RUN_VARIABLE};

	for (size_t i = 0; i < LUGE_COUNT_OF(variables); i++) {
		if (*value_of(&(struct translation){.entries = entries}, variables[i]))
			return true;
	}
	return false;
}

/* Of a variable's entries the first counts, and in that an option's last setting. */
static void put_extended(struct luge_bytes *out, struct luge_input entries, const char *variable,
			 const char *before, const char *key, struct luge_span after)
{
	const char *value = value_of(&(struct translation){.entries = entries}, variable);
	const char *const parts[] = {variable, "=", before, " ", value, " ", key};

	for (size_t i = 0; i < LUGE_COUNT_OF(parts); i++)
		luge_bytes_put(out, parts[i], strlen(parts[i]));
	luge_bytes_put(out, after.text, after.length);
	luge_bytes_put_text(out, "");
}

void luge_xray_options_add_defaults(struct luge_bytes *out, struct luge_input entries,
				    const char *defaults)
{
	put_extended(out, entries, GENERAL, defaults, "", luge_span_of(""));
	luge_bytes_put(out, entries.data, entries.size);
}

void luge_xray_options_add_choice(struct luge_bytes *out, struct luge_input entries,
				  const char *mode, struct luge_span config)
{
	struct translation translation = {entries, NULL, &(struct luge_problem){""}, 0};
	unsigned chosen = LUGE_MODE_TRACE;

	if (mode) {
		put_extended(out, entries, GENERAL, "", "xray_mode=", luge_span_of(mode));
		luge_parse_choice(luge_span_of(mode), MODES, &chosen);
	} else {
		find_mode(&translation, &chosen);
	}
	if (chosen != LUGE_MODE_PROFILE)
		put_extended(out, entries, chosen == LUGE_MODE_RING ? FDR : BASIC, "", "", config);
	luge_bytes_put(out, entries.data, entries.size);
}
