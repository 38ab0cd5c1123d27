/* C++ and Rust symbol names, as their authors wrote them. */
#pragma once

#include "base/bytes.h"

enum luge_demangling {
	LUGE_DEMANGLE_NAME,      /* "ns::parse" */
	LUGE_DEMANGLE_SIGNATURE, /* "ns::parse(char const*)" */
};

/*
 * Replaces the content of `out` with the name, terminated but with the terminator left out of its
 * size. A name is cut before LUGE_NAME_MAX_BYTES. Returns false if the symbol is not mangled, or
 * memory ran out. It allocates only from the allocator of `out`, and may need 256 KiB of stack.
 */
bool luge_demangle(const char *symbol, enum luge_demangling form, struct luge_bytes *out);
