#include "command/export/fields.h"

#include <stdlib.h>

#include "lib/util/composer.h"

#define EXACT_LIMIT (INT64_C(1) << 53)

/* Takes ownership of the texts. No two recorded arguments share a register, so there is room. */
static void add(struct luge_fields *fields, struct luge_field field)
{
	field.is_number &= field.number > -EXACT_LIMIT && field.number < EXACT_LIMIT;
	fields->items[fields->count++] = field;
}

void luge_fields_add_text(struct luge_fields *fields, const char *key, const char *text)
{
	add(fields, (struct luge_field){.key = luge_xstrdup(key), .text = luge_xstrdup(text)});
}

void luge_fields_add_number(struct luge_fields *fields, const char *key, uint64_t number)
{
	add(fields, (struct luge_field){luge_xstrdup(key),
					luge_xasprintf("%llu", (unsigned long long)number),
					number <= INT64_MAX, (int64_t)number});
}

static void add_value(struct luge_fields *fields, char *key, const struct luge_value *value)
{
	add(fields,
	    (struct luge_field){key, luge_xstrdup(value->text), value->is_number, value->number});
}

static void add_callers(struct luge_fields *fields, const struct luge_values *values)
{
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);

	for (size_t i = 0; i < values->callers.count; i++)
		fprintf(out, "%s%s", i ? " < " : "", values->callers.items[i]);
	add(fields, (struct luge_field){.key = luge_xstrdup("callers"),
					.text = luge_composer_close(&composer)});
}

/* The prefix keeps a parameter called "end" or "result" apart from luge's own keys. */
void luge_fields_add_values(struct luge_fields *fields, const struct luge_values *values)
{
	for (size_t i = 0; i < values->arguments.count; i++) {
		const struct luge_value *value = &values->arguments.items[i];

		if (value->text)
			add_value(fields,
				  value->name ? luge_xasprintf("arg_%s", value->name)
					      : luge_xasprintf("arg_%zu", i),
				  value);
	}
	if (values->callers.count)
		add_callers(fields, values);
	if (values->has_result)
		add_value(fields, luge_xstrdup("result"), &values->result);
}

void luge_fields_add_annotation(struct luge_fields *fields,
				const struct luge_annotation *annotation)
{
	if (annotation->kind == LUGE_ANNOTATION_TYPED_EVENT)
		luge_fields_add_number(fields, "type", annotation->type);
	if (annotation->kind != LUGE_ANNOTATION_MARK)
		luge_fields_add_number(fields, "bytes", annotation->given_bytes);
	if (luge_annotation_flaw(annotation))
		luge_fields_add_text(fields, "payload", luge_annotation_flaw(annotation));
}

void luge_fields_release(struct luge_fields *fields)
{
	while (fields->count) {
		free(fields->items[--fields->count].key);
		free(fields->items[fields->count].text);
	}
}
