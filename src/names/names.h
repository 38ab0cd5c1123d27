/* The one place where a symbol becomes a name, for filters, views and comparisons alike. */
#pragma once

#include "base/bytes.h"
#include "base/text.h"

/* The examples are of _ZN2ns3BoxIiE3getIcEEvT_.llvm.7. No form but the last has a suffix. */
enum luge_name_form {
	LUGE_NAME_FULL,  /* "ns::Box<int>::get<char>(char)", as views show it */
	LUGE_NAME_SHORT, /* "ns::Box<int>::get<char>", as perf does */
	/*
	 * "ns::Box::get", which is the same for all instances and overloads. It has no ABI tag, and
	 * Rust's "<Type as Trait>::get" is "Type::get".
	 */
	LUGE_NAME_PLAIN,
	/* It stays the same from one build to the next, and is not for people to read. */
	LUGE_NAME_IDENTITY,
	LUGE_NAME_SUFFIXED, /* "ns::Box<int>::get<char>(char) [clone .llvm.7]", as gdb shows it */
};

/*
 * The result is in the symbol or in `buffer`, whose content it replaces, and is terminated unless
 * it is an identity. A symbol that is not mangled is its own name, as is any when memory runs out.
 * See demangle.h for the limits.
 */
struct luge_span luge_name_of(const char *symbol, enum luge_name_form form,
			      struct luge_bytes *buffer);

/* Appends the plain form of a name that has no parameters. */
void luge_name_put_plain(struct luge_span name, struct luge_bytes *out);
