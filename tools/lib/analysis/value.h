/* What the captures of a call come to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/util/array.h"

/* Its texts are untrusted. */
struct luge_value {
	const char *name; /* NULL for a result, a raw register, or a parameter that has none */
	const char *type; /* NULL for a raw register, and for a library call */
	char *text;       /* NULL if it was in no register that was recorded */
	bool is_number;   /* the text is `number`, in decimal */
	int64_t number;
};

/* The text that an argument pointed to. It lasts as long as the capture. */
struct luge_value_text {
	unsigned argument; /* from 1, as LUGE_STRINGS counts */
	const char *name;  /* of the parameter, or NULL */
	const char *text;  /* as it was recorded; NULL if not even its first byte was */
	const char *flaw;  /* "cut", "unreadable" or "null"; NULL if the text is whole */
};

struct luge_values {
	LUGE_ARRAY(struct luge_value) arguments;
	bool has_arguments; /* some were recorded, though the function may take none */
	bool has_more;      /* it takes more than these */
	LUGE_ARRAY(struct luge_value_text) texts; /* each is also in its argument, quoted */
	bool has_result;
	struct luge_value result;
	LUGE_ARRAY(char *) callers; /* the native stack, the innermost first */
};

enum luge_value_parts {
	LUGE_VALUES_AT_ENTRY = 1 << 0, /* arguments, texts and callers */
	LUGE_VALUES_AT_EXIT = 1 << 1,
};
