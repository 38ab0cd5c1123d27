#include "lib/analysis/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/analysis/libcall_values.h"
#include "lib/recording/places.h"
#include "lib/recording/recording.h"
#include "lib/util/composer.h"
#include "lib/util/escape.h"

static uint64_t low_bytes(uint64_t word, uint64_t bytes)
{
	return bytes < sizeof(word) ? word & ((UINT64_C(1) << 8 * bytes) - 1) : word;
}

static struct luge_value raw_value(uint64_t word)
{
	return (struct luge_value){.text = luge_xasprintf("0x%" PRIx64, word)};
}

static char *char_text(unsigned char code)
{
	static const char escaped[] = "\n\t\r\\'";
	const char *escape = code ? strchr(escaped, code) : NULL;

	if (escape)
		return luge_xasprintf("'\\%c'", "ntr\\'"[escape - escaped]);
	return code >= ' ' && code <= '~' ? luge_xasprintf("'%c'", code)
					  : luge_xasprintf("'\\x%02x'", code);
}

/* Of at most 64 bits. What lies above a narrow value in its register means nothing. */
static void format_scalar(struct luge_value *value, const struct luge_type *type, uint64_t word)
{
	uint64_t sign = UINT64_C(1) << (8 * type->bytes - 1);

	word = low_bytes(word, type->bytes);
	for (size_t i = 0; i < type->enumerators.count; i++) {
		if (low_bytes(type->enumerators.items[i].value, type->bytes) == word) {
			value->text = luge_xstrdup(type->enumerators.items[i].name);
			return;
		}
	}
	if (type->form == LUGE_TYPE_POINTER) {
		value->text = raw_value(word).text;
	} else if (type->form == LUGE_TYPE_CHAR) {
		value->text = char_text((unsigned char)word);
	} else if (type->form == LUGE_TYPE_BOOL) {
		value->text = luge_xstrdup(word & 1 ? "true" : "false");
	} else if (type->form == LUGE_TYPE_UNSIGNED && word > INT64_MAX) {
		value->text = luge_xasprintf("%" PRIu64, word);
	} else {
		value->is_number = true;
		value->number =
			(int64_t)(type->form == LUGE_TYPE_SIGNED ? (word ^ sign) - sign : word);
		value->text = luge_xasprintf("%" PRId64, value->number);
	}
}

/* The registers of an aggregate, with "..." for any part of it that is elsewhere. */
static char *words_text(const struct luge_type *type, unsigned register_bytes,
			const uint64_t *words, unsigned count)
{
	bool is_whole = type->bytes <= (uint64_t)count * register_bytes;
	bool is_first_half_elsewhere = !is_whole && !(uint8_t)type->integer_bytes &&
				       register_bytes == 8 && type->float_bytes;
	char *text = luge_xstrdup(is_first_half_elsewhere ? "{..., " : "{");

	for (unsigned i = 0; i < count; i++) {
		uint64_t offset = (uint64_t)(i + is_first_half_elsewhere) * register_bytes;
		uint64_t word = low_bytes(words[i], LUGE_MIN(register_bytes, type->bytes - offset));
		const char *end = is_whole || is_first_half_elsewhere ? "}" : ", ...}";
		char *longer =
			luge_xasprintf("%s0x%" PRIx64 "%s", text, word, i + 1 < count ? ", " : end);

		free(text);
		text = longer;
	}
	return text;
}

static struct luge_value typed_value(const struct luge_prototype *prototype,
				     const struct luge_parameter *parameter, const uint64_t *words,
				     unsigned word_count)
{
	const struct luge_passing *passing = &parameter->passing;
	const struct luge_type *type = &parameter->type;
	struct luge_value value = {.name = parameter->name, .type = type->name};
	unsigned bytes = prototype->register_bytes;
	unsigned count;

	if (!passing->register_count || passing->first_register >= word_count)
		return value;
	count = LUGE_MIN(passing->register_count, word_count - passing->first_register);
	words += passing->first_register;
	if (passing->is_address)
		value.text = luge_xasprintf("{at 0x%" PRIx64 "}", low_bytes(words[0], bytes));
	else if (type->form == LUGE_TYPE_AGGREGATE || type->form == LUGE_TYPE_FLOAT ||
		 type->bytes > sizeof(*words))
		value.text = words_text(type, bytes, words, count);
	else if (type->bytes <= bytes)
		format_scalar(&value, type, words[0]);
	else if (count == 2)
		format_scalar(&value, type, words[1] << 32 | (uint32_t)words[0]);
	return value;
}

static void put_quoted(FILE *out, const char *text)
{
	static const char escaped[] = "\n\t\r\\\"";

	fputc('"', out);
	for (; *text; text++) {
		const char *escape = strchr(escaped, *text);

		if (escape)
			fprintf(out, "\\%c", "ntr\\\""[escape - escaped]);
		else
			fputc(*text, out);
	}
	fputc('"', out);
}

/* As a debugger shows it: after the address, if that was recorded too. */
static char *string_text(const char *address, const struct luge_string *string)
{
	static const char *const endings[] = {[LUGE_STRING_WHOLE] = "",
					      [LUGE_STRING_CUT] = "...",
					      [LUGE_STRING_UNREADABLE] = "<unreadable>",
					      [LUGE_STRING_NULL] = "NULL"};
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);
	char *spelled, *visible;

	if (address && string->head.end != LUGE_STRING_NULL)
		fprintf(out, "%s ", address);
	if (string->head.bytes || string->head.end == LUGE_STRING_WHOLE)
		put_quoted(out, string->text);
	fputs(endings[string->head.end], out);
	spelled = luge_composer_close(&composer);
	visible = luge_visible(spelled);
	free(spelled);
	return visible;
}

/* With no prototype, the arguments are the registers. So are those that it lacks, after its own. */
static struct luge_value *value_in_register(struct luge_values *values,
					    const struct luge_prototype *prototype, unsigned index)
{
	size_t count = prototype ? prototype->parameters.count : 0, place;
	unsigned used = 0;

	for (size_t i = 0; i < count; i++) {
		const struct luge_passing *passing = &prototype->parameters.items[i].passing;

		if (!passing->register_count)
			continue;
		used = passing->first_register + passing->register_count;
		if (index < used)
			return &values->arguments.items[i];
	}
	place = count + index - used;
	while (values->arguments.count <= place)
		*LUGE_PUSH(&values->arguments) = (struct luge_value){0};
	return &values->arguments.items[place];
}

static void add_string(struct luge_values *values, const struct luge_prototype *prototype,
		       const struct luge_string *string)
{
	static const char *const flaws[] = {[LUGE_STRING_CUT] = "cut",
					    [LUGE_STRING_UNREADABLE] = "unreadable",
					    [LUGE_STRING_NULL] = "null"};
	struct luge_value *value = value_in_register(values, prototype, string->head.argument);
	char *text = string_text(value->text, string);

	free(value->text);
	value->text = text;
	value->is_number = false;
	*LUGE_PUSH(&values->texts) = (struct luge_value_text){
		.argument = string->head.argument + 1U,
		.name = value->name,
		.text = string->head.bytes || string->head.end == LUGE_STRING_WHOLE ? string->text
										    : NULL,
		.flaw = flaws[string->head.end]};
}

/* The prototype is NULL unless it knows the parameters. */
static void add_arguments(struct luge_values *values, const struct luge_prototype *prototype,
			  const struct luge_capture *capture)
{
	values->has_arguments = capture->argument_count || capture->string_count;
	if (!values->has_arguments)
		return;
	for (unsigned i = 0; !prototype && i < capture->argument_count; i++)
		*LUGE_PUSH(&values->arguments) = raw_value(capture->arguments[i]);
	for (size_t i = 0; prototype && i < prototype->parameters.count; i++)
		*LUGE_PUSH(&values->arguments) =
			typed_value(prototype, &prototype->parameters.items[i], capture->arguments,
				    capture->argument_count);
	for (unsigned i = 0; i < capture->string_count; i++)
		add_string(values, prototype, &capture->strings[i]);
	values->has_more = prototype && prototype->is_variadic;
	while (values->arguments.count &&
	       !values->arguments.items[values->arguments.count - 1].text) {
		values->arguments.count--;
		values->has_more = true;
	}
}

static void add_callers(struct luge_values *values, struct luge_recording *recording,
			const struct luge_tracefile *trace, const struct luge_call *call)
{
	char text[LUGE_PLACE_BYTES];

	for (unsigned i = 0; i < call->capture->caller_count; i++) {
		struct luge_place place = luge_place_find(
			recording, trace, call->capture->callers[i], call->start_ns);

		*LUGE_PUSH(&values->callers) = luge_xstrdup(luge_place_text(&place, text));
	}
}

struct luge_values luge_values_of(struct luge_recording *recording,
				  const struct luge_tracefile *trace, const struct luge_call *call,
				  unsigned parts)
{
	const struct luge_capture *capture = call->capture;
	const struct luge_prototype *prototype = NULL;
	struct luge_values values = {0};

	if (!capture)
		return values;
	if (recording->functions.items[call->function].libcall)
		return luge_libcall_values(recording, trace, call, parts);
	if (capture->argument_count || capture->string_count || capture->has_result)
		prototype = luge_function_prototype(recording, trace, call->function);
	if (parts & LUGE_VALUES_AT_ENTRY) {
		add_arguments(&values, prototype && prototype->knows_parameters ? prototype : NULL,
			      capture);
		add_callers(&values, recording, trace, call);
	}
	if (parts & LUGE_VALUES_AT_EXIT && capture->has_result) {
		values.result =
			prototype && prototype->knows_result
				? typed_value(prototype, &prototype->result, &capture->result, 1)
				: raw_value(capture->result);
		values.has_result = values.result.text;
	}
	return values;
}

void luge_values_release(struct luge_values *values)
{
	for (size_t i = 0; i < values->arguments.count; i++)
		free(values->arguments.items[i].text);
	for (size_t i = 0; i < values->callers.count; i++)
		free(values->callers.items[i]);
	free(values->arguments.items);
	free(values->texts.items);
	free((void *)values->callers.items);
	free(values->result.text);
}

static void put_argument(FILE *out, const struct luge_value *value)
{
	const char *type = value->type ? value->type : "";

	luge_put_visible(out, type);
	if (value->name && *type && !strchr("*&", type[strlen(type) - 1]))
		fputc(' ', out);
	luge_put_visible(out, value->name ? value->name : "");
	if (value->type || value->name)
		fputs(" = ", out);
	luge_put_visible(out, value->text ? value->text : "?");
}

char *luge_values_arguments_text(const struct luge_values *values)
{
	struct luge_composer composer;
	FILE *out;

	if (!values->has_arguments)
		return luge_xstrdup("");
	out = luge_composer_open(&composer);
	fputc('(', out);
	for (size_t i = 0; i < values->arguments.count; i++) {
		put_argument(out, &values->arguments.items[i]);
		if (i + 1 < values->arguments.count || values->has_more)
			fputs(", ", out);
	}
	fputs(values->has_more ? "...)" : ")", out);
	return luge_composer_close(&composer);
}

char *luge_values_result_text(const struct luge_values *values)
{
	const struct luge_value *result = &values->result;
	char *text, *visible;

	if (!values->has_result)
		return luge_xstrdup("");
	text = result->type ? luge_xasprintf("(%s) %s", result->type, result->text)
			    : luge_xstrdup(result->text);
	visible = luge_visible(text);
	free(text);
	return visible;
}

char *luge_annotation_text(const struct luge_annotation *annotation)
{
	char *spelled, *end, *visible;

	if (annotation->kind == LUGE_ANNOTATION_MARK)
		return luge_visible(annotation->payload);
	end = spelled = luge_xcalloc(annotation->bytes + 1, strlen("\\x00"));
	for (size_t i = 0; i < annotation->bytes; i++) {
		if (!annotation->payload[i])
			end = stpcpy(end, "\\x00");
		else if (annotation->payload[i] == '\\')
			end = stpcpy(end, "\\\\");
		else
			*end++ = annotation->payload[i];
	}
	visible = luge_visible(spelled);
	free(spelled);
	return visible;
}
