#include "options/demangle.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

#include "format/layout.h"

static void append(const char *text, size_t length, void *context)
{
	struct luge_bytes *out = context;

	if (out->size + length <= LUGE_NAME_MAX_BYTES)
		luge_bytes_put(out, text, length);
}

/* libiberty's Rust demangler calls malloc for a name that is not ASCII, and for nothing else. */
static bool demangle_rust(const char *symbol, struct luge_bytes *out)
{
	out->size = 0;
	return rust_demangle_callback(symbol, DMGL_NO_OPTS, append, out);
}

static bool demangle_cxx(const char *symbol, enum luge_demangling form, struct luge_bytes *out)
{
	int options = form == LUGE_DEMANGLE_SIGNATURE ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP
						      : DMGL_NO_OPTS;

	out->size = 0;
	return cplus_demangle_v3_callback(symbol, options, append, out);
}

bool luge_demangle(const char *symbol, enum luge_demangling form, struct luge_bytes *out)
{
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return false;
	/* Rust first: its older scheme is also valid C++, in which the hash would show. */
	if (!demangle_rust(symbol, out) && !demangle_cxx(symbol, form, out))
		return false;
	luge_bytes_put_text(out, "");
	if (out->failed)
		return false;
	out->size--;
	return true;
}
