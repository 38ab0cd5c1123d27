/* What a timeline shows beside a slice or an instant: arguments, results, callers and the like. */
#pragma once

#include "lib/analysis/values.h"

struct luge_field {
	char *key;
	char *text;     /* untrusted, as is the key */
	bool is_number; /* and so small that JSON keeps it exactly */
	int64_t number;
};

enum {
	/* A call's entry has the most: its arguments, and one for its callers. */
	LUGE_FIELDS_MAX = LUGE_ARGUMENTS_MAX + 1
};

/* Zero it to begin. */
struct luge_fields {
	size_t count;
	struct luge_field items[LUGE_FIELDS_MAX];
};

void luge_fields_add_text(struct luge_fields *fields, const char *key, const char *text);
void luge_fields_add_number(struct luge_fields *fields, const char *key, uint64_t number);
void luge_fields_add_values(struct luge_fields *fields, const struct luge_values *values);
void luge_fields_add_annotation(struct luge_fields *fields,
				const struct luge_annotation *annotation);
/* Leaves it empty. */
void luge_fields_release(struct luge_fields *fields);
