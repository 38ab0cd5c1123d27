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

struct luge_values {
	LUGE_ARRAY(struct luge_value) arguments;
	bool has_arguments; /* some were recorded, though the function may take none */
	bool has_more;      /* it takes more than these */
	bool has_result;
	struct luge_value result;
	LUGE_ARRAY(char *) callers; /* the native stack, the innermost first */
};

enum luge_value_parts {
	LUGE_VALUES_AT_ENTRY = 1 << 0, /* arguments and callers */
	LUGE_VALUES_AT_EXIT = 1 << 1,
};
