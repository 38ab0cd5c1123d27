#include "lib/render/json.h"

#include <stdio.h>

#include "lib/util/escape.h"

/* Each nested object or array starts a line; plain values share one. */
static void begin_value(struct luge_json *json, const char *key, bool nests)
{
	if (json->has_items)
		putchar(',');
	if (json->depth && (nests || json->just_closed))
		printf("\n%*s", (int)json->depth, "");
	else if (json->has_items)
		putchar(' ');
	if (key)
		printf("\"%s\": ", key);
	json->has_items = true;
	json->just_closed = false;
}

void luge_json_open(struct luge_json *json, const char *key, char bracket)
{
	begin_value(json, key, true);
	putchar(bracket);
	json->depth++;
	json->has_items = false;
}

void luge_json_close(struct luge_json *json, char bracket)
{
	putchar(bracket);
	json->has_items = json->just_closed = true;
	if (!--json->depth)
		putchar('\n');
}

void luge_json_raw(struct luge_json *json, const char *key, const char *value)
{
	begin_value(json, key, false);
	fputs(value, stdout);
}

void luge_json_text(struct luge_json *json, const char *key, const char *text)
{
	luge_json_raw(json, key, text ? "" : "null");
	if (text)
		luge_put_json(stdout, text);
}

void luge_json_number(struct luge_json *json, const char *key, uint64_t number)
{
	begin_value(json, key, false);
	printf("%llu", (unsigned long long)number);
}

void luge_json_number_if(struct luge_json *json, const char *key, bool is_known, uint64_t number)
{
	if (is_known)
		luge_json_number(json, key, number);
	else
		luge_json_text(json, key, NULL);
}

void luge_json_texts(struct luge_json *json, const char *key, const char *const *texts,
		     size_t count)
{
	luge_json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		luge_json_text(json, NULL, texts[i]);
	luge_json_close(json, ']');
}

void luge_json_bool(struct luge_json *json, const char *key, bool value)
{
	luge_json_raw(json, key, value ? "true" : "false");
}
