/* Writes JSON to standard output, with the commas and line breaks in the right places. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zero it to begin. In every call, the key is NULL inside an array and at the top. */
struct luge_json {
	unsigned depth;
	bool has_items;
	bool just_closed;
};

/* The bracket is '{' or '[', and then '}' or ']'. */
void luge_json_open(struct luge_json *json, const char *key, char bracket);
void luge_json_close(struct luge_json *json, char bracket);

/* NULL is written as null. */
void luge_json_text(struct luge_json *json, const char *key, const char *text);
void luge_json_number(struct luge_json *json, const char *key, uint64_t number);
/* It is null unless it is known. */
void luge_json_number_if(struct luge_json *json, const char *key, bool is_known, uint64_t number);
void luge_json_bool(struct luge_json *json, const char *key, bool value);
void luge_json_texts(struct luge_json *json, const char *key, const char *const *texts,
		     size_t count);
/* Text that is JSON already. */
void luge_json_raw(struct luge_json *json, const char *key, const char *value);
