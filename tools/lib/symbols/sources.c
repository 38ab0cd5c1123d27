#include "lib/symbols/sources.h"

#include <stdlib.h>
#include <string.h>

#include "lib/symbols/inlining.h"
#include "lib/trace/kin.h"
#include "patch/functions.h"

/* One build at one path, which any number of traces share. Each part is read on first use. */
struct binary {
	struct luge_debug_files files;
	bool has_read_names;
	struct luge_functions table; /* holds the symbols of `named` */
	/* By index in the module, of which each `original` is one too. */
	LUGE_ARRAY(struct luge_tracefile_function) named;
	bool has_read_lines;
	struct luge_lines *lines;
	struct luge_inlining inlining;
	bool has_read_variables;
	luge_variables variables;
};

/* What the functions of one trace's module show. */
struct module_survey {
	bool is_stripped;
	uint64_t layout; /* a hash of their addresses */
};

struct known_prototype {
	struct luge_prototype *prototype;
	const struct luge_tracefile *trace; /* that it was last wanted for; NULL until it is read */
	bool fits_trace;
};

struct luge_sources {
	const struct luge_symbol_files *extra;
	LUGE_ARRAY(struct known_prototype) prototypes; /* by function */
	LUGE_ARRAY(struct binary) binaries;
	struct luge_map binary_numbers; /* from a hash of build id and path to the index plus one */
	LUGE_ARRAY(struct module_survey) surveys;
	struct luge_map survey_numbers; /* from a module's address to the index plus one */
	int error; /* once set, the caches may be half filled, and are only released */
};

struct luge_sources *luge_sources_create(const struct luge_symbol_files *extra)
{
	struct luge_sources *sources = calloc(1, sizeof(*sources));

	if (!sources)
		return NULL;
	sources->extra = extra;
	sources->binary_numbers.allocator = &luge_libc_allocator;
	sources->survey_numbers.allocator = &luge_libc_allocator;
	return sources;
}

int luge_sources_error(const struct luge_sources *sources)
{
	return sources ? sources->error : 0;
}

static int add_binary(struct luge_sources *sources, const struct luge_tracefile_module *module)
{
	struct binary binary = {.table.allocator = &luge_libc_allocator};

	if (LUGE_APPEND(&sources->binaries, binary) < 0)
		return -ENOMEM;
	return luge_debug_files_find(sources->extra, luge_module_build_id(module), module->path,
				     &sources->binaries.items[sources->binaries.count - 1].files);
}

/* Returns NULL after an error. */
static struct binary *binary_of(struct luge_sources *sources,
				const struct luge_tracefile_module *module)
{
	uint64_t build = luge_build_key(luge_module_build_id(module));
	uint32_t *number;

	if (sources->error)
		return NULL;
	number = luge_map_insert(&sources->binary_numbers,
				 luge_hash_bytes(build, module->path, strlen(module->path)));
	if (!number || (!*number && add_binary(sources, module) < 0)) {
		sources->error = -ENOMEM;
		return NULL;
	}
	if (!*number)
		*number = (uint32_t)sources->binaries.count;
	return &sources->binaries.items[*number - 1];
}

/* Returns NULL after the last, and from a lost chunk on: a damaged count can be any number. */
static const struct luge_tracefile_function *
nth_function(const struct luge_tracefile *trace, const struct luge_tracefile_module *module,
	     uint32_t n)
{
	return n < module->record.function_count
		       ? luge_tracefile_function(trace, module->record.first_function + n)
		       : NULL;
}

static struct module_survey survey_of(struct luge_sources *sources,
				      const struct luge_tracefile *trace,
				      const struct luge_tracefile_module *module)
{
	const struct luge_tracefile_function *function;
	struct module_survey survey = {0};
	uint32_t *number;

	if (sources->error)
		return survey;
	number = luge_map_insert(&sources->survey_numbers, (uintptr_t)module);
	if (number && *number)
		return sources->surveys.items[*number - 1];
	for (uint32_t n = 0; (function = nth_function(trace, module, n)); n++) {
		survey.is_stripped |= !*function->symbol;
		survey.layout = luge_hash_bytes(survey.layout, &function->address,
						sizeof(function->address));
	}
	if (!number || LUGE_APPEND(&sources->surveys, survey) < 0) {
		sources->error = -ENOMEM;
		return (struct module_survey){0};
	}
	*number = (uint32_t)sources->surveys.count;
	return survey;
}

/* A debug file has no sled map, so the functions and their order come from the trace. */
static int name_functions(struct binary *binary, const struct luge_tracefile *trace,
			  const struct luge_tracefile_module *module)
{
	struct luge_symbols symbols = luge_debug_files_symbols(&binary->files);
	struct luge_functions *table = &binary->table;

	for (const struct luge_tracefile_function *function;
	     symbols.count && (function = nth_function(trace, module, (uint32_t)table->count));) {
		if (luge_reserve(table->allocator, (void *)&table->functions, &table->capacity,
				 table->count + 1, sizeof(*table->functions)) < 0)
			return -ENOMEM;
		table->functions[table->count++].address = function->address;
	}
	return luge_functions_rename(table, &symbols);
}

static int read_names(struct binary *binary, const struct luge_tracefile *trace,
		      const struct luge_tracefile_module *module)
{
	struct luge_relative *relatives = NULL;
	int error;

	if (!name_functions(binary, trace, module) &&
	    !LUGE_TRY_RESERVE(&binary->named, binary->table.count))
		relatives = calloc(binary->table.count + 1, sizeof(*relatives));
	if (!relatives)
		return -ENOMEM;
	for (uint32_t n = 0; n < binary->table.count; n++) {
		const struct luge_function *function = &binary->table.functions[n];

		binary->named.items[binary->named.count++] = (struct luge_tracefile_function){
			.address = function->address,
			.symbol = function->symbol ? function->symbol : "",
			.flags = function->flags | (uint32_t)function->unit
							   << LUGE_FUNCTION_UNIT_SHIFT};
		relatives[n] = (struct luge_relative){&binary->named.items[n], n};
	}
	error = luge_kin_find(relatives, binary->named.count);
	free(relatives);
	return error;
}

void luge_sources_name(struct luge_sources *sources, const struct luge_tracefile *trace,
		       const struct luge_tracefile_module *module, uint32_t id,
		       struct luge_tracefile_function *function)
{
	uint32_t index = id - module->record.first_function;
	const struct luge_tracefile_function *named;
	struct binary *binary;

	if (!survey_of(sources, trace, module).is_stripped)
		return;
	binary = binary_of(sources, module);
	if (binary && !binary->has_read_names) {
		sources->error = read_names(binary, trace, module);
		binary->has_read_names = true;
	}
	if (!binary || sources->error || index >= binary->named.count)
		return;
	named = &binary->named.items[index];
	if (!*named->symbol || named->address != function->address)
		return;
	function->symbol = named->symbol;
	function->flags = (function->flags & ~(uint32_t)LUGE_FUNCTION_ALIASED) |
			  (named->flags & LUGE_FUNCTION_ALIASED);
	function->namesakes = named->namesakes;
	function->original = module->record.first_function + named->original;
}

uint64_t luge_sources_build(struct luge_sources *sources, const struct luge_tracefile *trace,
			    const struct luge_tracefile_module *module)
{
	uint64_t key = luge_build_key(luge_module_build_id(module));

	return key ? key : survey_of(sources, trace, module).layout;
}

const struct luge_variable *luge_sources_variable(struct luge_sources *sources,
						  const struct luge_tracefile_module *module,
						  uint64_t address)
{
	struct binary *binary = binary_of(sources, module);

	if (!binary)
		return NULL;
	if (!binary->has_read_variables)
		sources->error = luge_variables_read(&binary->variables, binary->files.symbols);
	binary->has_read_variables = true;
	return sources->error ? NULL : luge_variables_find(&binary->variables, address);
}

/* Returns NULL if there is none, or it has no usable DWARF. */
static struct binary *dwarf_binary_of(struct luge_sources *sources,
				      const struct luge_tracefile_module *origin)
{
	struct binary *binary = origin ? binary_of(sources, origin) : NULL;

	if (!binary)
		return NULL;
	if (!binary->has_read_lines && binary->files.dwarf)
		sources->error =
			luge_lines_open(binary->files.dwarf, sources->extra, &binary->lines);
	binary->has_read_lines = true;
	return binary->lines ? binary : NULL;
}

struct luge_source luge_sources_find(struct luge_sources *sources,
				     const struct luge_tracefile_module *origin, uint64_t address)
{
	const struct binary *binary = dwarf_binary_of(sources, origin);
	struct luge_source source = {0};

	if (binary)
		sources->error = luge_lines_find(binary->lines, address, &source);
	return source;
}

enum luge_inlined luge_sources_inlined(struct luge_sources *sources,
				       const struct luge_tracefile_module *origin,
				       const char *symbol, uint64_t address)
{
	struct binary *binary = dwarf_binary_of(sources, origin);
	enum luge_inlined inlined = LUGE_INLINED_UNKNOWN;

	if (binary)
		sources->error = luge_inlining_find(&binary->inlining, binary->lines, symbol,
						    address, &inlined);
	return inlined;
}

/* A recording merges functions by name, and another build may give one other parameters. */
static bool has_only_build_of(const struct luge_tracefile *trace,
			      const struct luge_tracefile_module *origin)
{
	uint64_t build = luge_build_key(luge_module_build_id(origin));

	for (size_t i = 0; i < trace->modules.count; i++) {
		const struct luge_tracefile_module *module = &trace->modules.items[i];

		if (!strcmp(luge_base_name(module->path), luge_base_name(origin->path)) &&
		    luge_build_key(luge_module_build_id(module)) != build)
			return false;
	}
	return true;
}

const struct luge_prototype *luge_sources_prototype(struct luge_sources *sources,
						    const struct luge_tracefile *trace,
						    uint32_t function,
						    const struct luge_tracefile_module *origin,
						    const char *symbol, uint64_t address)
{
	struct known_prototype *known;

	if (!sources->error)
		sources->error = LUGE_TRY_RESERVE(&sources->prototypes, (size_t)function + 1);
	if (sources->error)
		return NULL;
	known = &sources->prototypes.items[function];
	if (!known->trace) {
		const struct binary *binary = dwarf_binary_of(sources, origin);
		Dwarf_Die die;
		int result = binary ? luge_lines_function(binary->lines, address, &die) : 0;

		if (result > 0)
			result = luge_prototype_read(binary->files.dwarf, &die, symbol, address,
						     &known->prototype);
		if (result < 0)
			sources->error = result;
	}
	if (known->trace != trace)
		known->fits_trace = known->prototype && has_only_build_of(trace, origin);
	known->trace = trace;
	return known->fits_trace ? known->prototype : NULL;
}

void luge_sources_release(struct luge_sources *sources)
{
	if (!sources)
		return;
	for (size_t i = 0; i < sources->binaries.count; i++) {
		struct binary *binary = &sources->binaries.items[i];

		luge_inlining_release(&binary->inlining);
		luge_lines_close(binary->lines);
		elf_end(binary->files.dwarf);
		elf_end(binary->files.symbols);
		luge_functions_release(&binary->table);
		free(binary->named.items);
		free(binary->variables.items);
	}
	for (size_t i = 0; i < sources->prototypes.capacity; i++)
		luge_prototype_destroy(sources->prototypes.items[i].prototype);
	free(sources->prototypes.items);
	free(sources->binaries.items);
	free(sources->surveys.items);
	luge_map_release(&sources->binary_numbers);
	luge_map_release(&sources->survey_numbers);
	free(sources);
}
