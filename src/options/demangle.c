#include "options/demangle.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

#include "format/layout.h"

struct printer {
	struct luge_bytes *out;
	struct luge_bytes block; /* what the Rust demangler has allocated */
	/* For __builtin_longjmp(), which no program or sanitizer can interpose. */
	void *too_long[5];
};

/* Initial-exec, since the other models can call malloc on first use. */
static _Thread_local struct printer *rust_printer __attribute__((tls_model("initial-exec")));

/*
 * libiberty's Rust demangler allocates one block at a time, to decode a name that is not ASCII. The
 * agent demangles under locks, where the program's malloc could deadlock, so the build sends those
 * calls here, to the allocator of the output.
 */
void *__wrap_malloc(size_t bytes);
void *__wrap_realloc(void *block, size_t bytes);
void __wrap_free(void *block);

void *__wrap_malloc(size_t bytes)
{
	return __wrap_realloc(NULL, bytes);
}

void *__wrap_realloc(void *block, size_t bytes)
{
	struct luge_bytes *held = &rust_printer->block;

	if (block != held->data ||
	    (bytes > held->size && !luge_bytes_extend(held, bytes - held->size)))
		return NULL;
	return held->data;
}

void __wrap_free(void *block)
{
	if (block)
		luge_bytes_release(&rust_printer->block);
}

/*
 * With back references, each few bytes of a symbol can double its name. libiberty has no way to
 * stop, so this callback jumps out once the name passes the limit.
 */
static void append(const char *text, size_t length, void *context)
{
	struct printer *printer = context;

	if (printer->out->size + length > LUGE_NAME_MAX_BYTES || printer->out->failed)
		__builtin_longjmp(printer->too_long, 1);
	luge_bytes_put(printer->out, text, length);
}

static bool demangle_rust(const char *symbol, struct printer *printer)
{
	printer->out->size = 0;
	return rust_demangle_callback(symbol, DMGL_NO_OPTS, append, printer);
}

static bool demangle_cxx(const char *symbol, enum luge_demangling form, struct printer *printer)
{
	int options = form == LUGE_DEMANGLE_SIGNATURE ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP
						      : DMGL_NO_OPTS;

	printer->out->size = 0;
	return cplus_demangle_v3_callback(symbol, options, append, printer);
}

static bool demangle(const char *symbol, enum luge_demangling form, struct printer *printer)
{
	if (__builtin_setjmp(printer->too_long))
		return true;
	/* Rust first: its older scheme is also valid C++, in which the hash would show. */
	return demangle_rust(symbol, printer) || demangle_cxx(symbol, form, printer);
}

bool luge_demangle(const char *symbol, enum luge_demangling form, struct luge_bytes *out)
{
	struct printer printer = {.out = out, .block = {.allocator = out->allocator}};
	bool is_demangled;

	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return false;
	rust_printer = &printer;
	is_demangled = demangle(symbol, form, &printer);
	rust_printer = NULL;
	/* After a jump out of a name that is too long, the demangler has not freed its block. */
	luge_bytes_release(&printer.block);
	if (!is_demangled)
		return false;
	luge_bytes_put_text(out, "");
	if (out->failed)
		return false;
	out->size--;
	return true;
}
