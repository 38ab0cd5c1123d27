/*
 * libiberty comes first, since its spelling is the one that perf and gdb print. It does not know
 * the manglings that clang has used since version 18, and takes no symbol of over 1,024 bytes.
 * Those go to LLVM's demangler.
 */
#include "names/demangle.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as on Fedora and RHEL */
#endif

#include "format/layout.h"
#include "names/confine.h"
#include "names/llvm_name.h"

enum {
	/* LLVM's demangler recurses without limit, but reads a byte or more at each level. */
	LLVM_STACK_BYTES = 64 * 1024,
	LLVM_STACK_BYTES_PER_BYTE = 1024,
	/* Its functions that take no callback check no size, and use 72 bytes of stack for each. */
	LIBIBERTY_SYMBOL_MAX_BYTES = DEMANGLE_RECURSION_LIMIT / 2,
};

struct job {
	struct luge_confinement confinement;
	const char *symbol;
	bool has_parameters;
	struct luge_bytes *out;
	bool is_demangled;
	const char *llvm_text;
};

LUGE_HIDDEN char *__cxa_demangle(const char *symbol, char *buffer, size_t *bytes, int *status);

static struct job *job_of(struct luge_confinement *confinement)
{
	return LUGE_CONTAINER_OF(confinement, struct job, confinement);
}

static void append(const char *text, size_t length, void *context)
{
	struct job *job = context;

	if (job->out->size + length > LUGE_NAME_MAX_BYTES || job->out->failed) {
		job->is_demangled = true;
		luge_confinement_stop();
	}
	luge_bytes_put(job->out, text, length);
}

/* Rust first: its older scheme is also valid C++, in which the hash would show. */
static void run_libiberty(struct luge_confinement *confinement)
{
	struct job *job = job_of(confinement);
	int options = job->has_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : DMGL_NO_OPTS;

	job->out->size = 0;
	job->is_demangled = rust_demangle_callback(job->symbol, DMGL_NO_OPTS, append, job);
	if (job->is_demangled)
		return;
	job->out->size = 0;
	job->is_demangled = cplus_demangle_v3_callback(job->symbol, options, append, job);
}

static void run_llvm(struct luge_confinement *confinement)
{
	job_of(confinement)->llvm_text =
		__cxa_demangle(job_of(confinement)->symbol, NULL, NULL, NULL);
}

static void try_llvm(struct job *job, size_t length)
{
	struct luge_confinement *confinement = &job->confinement;
	struct luge_span text = {0};

	*confinement = (struct luge_confinement){.run = run_llvm,
						 .allocator = job->out->allocator,
						 .stack_bytes = LLVM_STACK_BYTES +
								LLVM_STACK_BYTES_PER_BYTE * length};
	if (luge_confine(confinement) && job->llvm_text)
		text = luge_span_of(job->llvm_text);
	else if (confinement->overgrown)
		text = (struct luge_span){
			confinement->overgrown,
			strnlen(confinement->overgrown, confinement->overgrown_bytes)};
	job->is_demangled = text.length;
	job->out->size = 0;
	if (text.length)
		luge_llvm_name_put(text, job->has_parameters, job->out);
	job->out->size = LUGE_MIN(job->out->size, LUGE_NAME_MAX_BYTES);
	luge_confinement_release(confinement);
}

bool luge_demangle(const char *symbol, bool has_parameters, struct luge_bytes *out)
{
	struct job job = {.confinement = {.run = run_libiberty, .allocator = out->allocator},
			  .symbol = symbol,
			  .has_parameters = has_parameters,
			  .out = out};
	size_t length;

	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return false;
	luge_confine(&job.confinement);
	luge_confinement_release(&job.confinement);
	length = strlen(symbol);
	if (!job.is_demangled && symbol[1] == 'Z' && length <= LUGE_SYMBOL_MAX_BYTES)
		try_llvm(&job, length);
	return job.is_demangled && !out->failed;
}

const char *luge_demangle_variant(const char *symbol)
{
	enum gnu_v3_ctor_kinds constructor;
	enum gnu_v3_dtor_kinds destructor;

	if (strncmp(symbol, "_Z", 2) != 0 || strlen(symbol) > LIBIBERTY_SYMBOL_MAX_BYTES)
		return NULL;
	constructor = is_gnu_v3_mangled_ctor(symbol);
	destructor = is_gnu_v3_mangled_dtor(symbol);
	if (destructor == gnu_v3_deleting_dtor)
		return "deleting";
	if (constructor == gnu_v3_complete_object_ctor || destructor == gnu_v3_complete_object_dtor)
		return "complete";
	if (constructor == gnu_v3_base_object_ctor || destructor == gnu_v3_base_object_dtor)
		return "base";
	return NULL;
}
