/* What a DWARF type is called, how its values read, and what it is made of. */
#pragma once

#include "lib/symbols/entries.h"
#include "lib/util/array.h"

enum luge_type_form {
	LUGE_TYPE_UNKNOWN, /* not even how it is passed */
	LUGE_TYPE_VOID,
	LUGE_TYPE_SIGNED,
	LUGE_TYPE_UNSIGNED,
	LUGE_TYPE_BOOL,
	LUGE_TYPE_CHAR,
	LUGE_TYPE_POINTER,
	LUGE_TYPE_FLOAT,
	LUGE_TYPE_AGGREGATE,
	LUGE_TYPE_IMMOVABLE, /* a C++ class that is passed by its address */
};

struct luge_enumerator {
	const char *name; /* lasts as long as the DWARF */
	uint64_t value;
};

enum {
	/* No larger aggregate is passed by its members: this is four long doubles. */
	LUGE_TYPE_MAPPED_BYTES = 64
};

struct luge_type {
	char *name;
	enum luge_type_form form;
	uint64_t bytes;
	LUGE_ARRAY(struct luge_enumerator) enumerators;

	/* Up to LUGE_TYPE_MAPPED_BYTES: a bit for each byte that a member of the kind covers. */
	uint64_t integer_bytes;
	uint64_t float_bytes;
	unsigned widest_member_bytes;
	bool has_mixed_floats; /* of more than one size */
	unsigned float_size;
	bool has_odd_layout; /* packed, or aligned more strictly than its members are */
};

enum luge_language {
	LUGE_LANGUAGE_OTHER, /* whose aggregates follow no known convention */
	LUGE_LANGUAGE_C,
	LUGE_LANGUAGE_CXX,
};

/*
 * Reads the type of a parameter, or that a function returns. Accepts any DWARF. Returns 0 or
 * -ENOMEM, and in either case `type` must be released.
 */
int luge_type_read(Dwarf_Die *owner, enum luge_language language, struct luge_type *type);
void luge_type_release(struct luge_type *type);
