#include "lib/import/yaml_map.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <yaml.h>

#include "format/xray_layout.h"
#include "lib/util/alloc.h"
#include "lib/util/fail.h"
#include "options/units.h"

/* In the order of enum luge_sled_kind. */
#define KINDS "function-enter|function-exit|tail-exit|log-args-enter|custom-event|typed-event"

enum key {
	ID,
	FUNCTION,
	KIND,
	NAME,
	KEY_COUNT, /* stands for those that luge has no use for */
};

static const char *const key_names[KEY_COUNT] = {"id", "function", "kind", "function-name"};

struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	char *values[KEY_COUNT]; /* of the sled that is being read */
	struct luge_problem *problem;
};

/* Gives YAML_NO_EVENT after an error. */
static yaml_event_type_t next(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	if (!yaml_parser_parse(&reader->parser, &reader->event) &&
	    reader->parser.error == YAML_MEMORY_ERROR)
		luge_fail_out_of_memory();
	return reader->event.type;
}

static int refuse(const struct reader *reader, const char *fault, const char *detail)
{
	const yaml_parser_t *parser = &reader->parser;

	if (parser->error == YAML_READER_ERROR)
		return luge_problem_set(reader->problem, "at byte %zu: %s", parser->problem_offset,
					parser->problem);
	if (parser->error)
		return luge_problem_set(reader->problem, "at line %zu: %s",
					parser->problem_mark.line + 1, parser->problem);
	return luge_problem_set(reader->problem, "at line %zu: %s%s",
				reader->event.start_mark.line + 1, fault, detail);
}

static const char *text_of(const struct reader *reader)
{
	return (const char *)reader->event.data.scalar.value;
}

static void forget_values(struct reader *reader)
{
	for (enum key key = 0; key < KEY_COUNT; key++) {
		free(reader->values[key]);
		reader->values[key] = NULL;
	}
}

static int read_values(struct reader *reader)
{
	forget_values(reader);
	while (next(reader) == YAML_SCALAR_EVENT) {
		enum key key = 0;

		while (key < KEY_COUNT && strcmp(text_of(reader), key_names[key]) != 0)
			key++;
		if (next(reader) != YAML_SCALAR_EVENT)
			break;
		if (key < KEY_COUNT && !reader->values[key])
			reader->values[key] = luge_xstrdup(text_of(reader));
	}
	return reader->event.type == YAML_MAPPING_END_EVENT
		       ? 0
		       : refuse(reader, "a sled has only plain values", "");
}

static bool parse_number(const char *text, uint64_t *number)
{
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number = strtoull(text, &end, 0);
	return !errno && !*end;
}

static int read_sled(struct reader *reader, struct luge_yaml_sled *sled)
{
	static const char fault[] = "a sled needs a valid ";
	char *const *values = reader->values;
	int error = read_values(reader);
	unsigned kind;
	uint64_t id;

	if (error)
		return error;
	if (!parse_number(values[ID], &id) || !id || id != luge_xray_function_in((uint32_t)id))
		return refuse(reader, fault, key_names[ID]);
	if (!parse_number(values[FUNCTION], &sled->function))
		return refuse(reader, fault, key_names[FUNCTION]);
	if (!values[KIND] || luge_parse_choice(luge_span_of(values[KIND]), KINDS, &kind) < 0)
		return refuse(reader, fault, key_names[KIND]);
	sled->id = (uint32_t)id;
	sled->kind = kind;
	sled->name = values[NAME] ? values[NAME] : "";
	return 0;
}

static bool read_opening(struct reader *reader)
{
	static const yaml_event_type_t opening[] = {
		YAML_STREAM_START_EVENT, YAML_DOCUMENT_START_EVENT, YAML_SEQUENCE_START_EVENT,
		YAML_MAPPING_START_EVENT};

	for (size_t i = 0; i < LUGE_COUNT_OF(opening); i++) {
		if (next(reader) != opening[i])
			return false;
	}
	return true;
}

int luge_yaml_map_read(FILE *file, void (*take)(const struct luge_yaml_sled *sled, void *context),
		       void *context, struct luge_problem *problem)
{
	struct reader reader = {.problem = problem};
	struct luge_yaml_sled sled;
	int error;

	if (!yaml_parser_initialize(&reader.parser))
		luge_fail_out_of_memory();
	yaml_parser_set_input_file(&reader.parser, file);
	error = read_opening(&reader) ? 0 : -ENOEXEC;
	while (!error && reader.event.type == YAML_MAPPING_START_EVENT) {
		error = read_sled(&reader, &sled);
		if (!error) {
			take(&sled, context);
			next(&reader);
		}
	}
	if (!error && reader.event.type != YAML_SEQUENCE_END_EVENT)
		error = refuse(&reader, "the list has only sleds", "");
	forget_values(&reader);
	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	return error;
}
