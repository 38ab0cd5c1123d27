/* C++ and Rust symbols as their authors wrote them. Most code wants names.h instead. */
#pragma once

#include "base/bytes.h"

/*
 * Replaces the content of `out` with the name, which has no return type and no terminator. It is
 * cut before LUGE_NAME_MAX_BYTES. Returns false if the symbol is not mangled, or memory ran out. It
 * allocates only from the allocator of `out`, and may need 256 KiB of stack.
 */
bool luge_demangle(const char *symbol, bool has_parameters, struct luge_bytes *out);

/* Of a C++ constructor or destructor: "complete", "base" or "deleting". Otherwise NULL. */
const char *luge_demangle_variant(const char *symbol);
