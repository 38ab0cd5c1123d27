#include "lib/symbols/sources.h"

#include <stdlib.h>
#include <string.h>

#include "patch/elf_file.h"

struct name {
	struct luge_symbol symbol;
	uint32_t namesakes;
};

/* One build at one path, which any number of traces share. Each part is read on first use. */
struct binary {
	struct luge_debug_files files;
	bool has_read_names;
	LUGE_ARRAY(struct name) names;
	struct luge_map name_numbers; /* from an address to the index plus one */
	bool has_read_lines;
	struct luge_lines *lines;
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
	struct binary binary = {.name_numbers.allocator = &luge_libc_allocator};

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

static struct name *name_at(const struct binary *binary, uint64_t address)
{
	const uint32_t *number = luge_map_find(&binary->name_numbers, address);

	return number ? &binary->names.items[*number - 1] : NULL;
}

static int add_name(struct binary *binary, const struct luge_symbol *symbol)
{
	uint32_t *number = luge_map_insert(&binary->name_numbers, symbol->address);

	if (!number || LUGE_APPEND(&binary->names, (struct name){.symbol = *symbol}) < 0)
		return -ENOMEM;
	*number = (uint32_t)binary->names.count;
	return 0;
}

/* Of several names for one function it keeps the one that the agent does, so that runs merge. */
static int read_names(struct binary *binary)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(binary->files.symbols, &size);
	struct luge_elf_file file;
	struct luge_symbol symbol;

	if (!bytes || luge_elf_file_parse(&file, bytes, size) < 0)
		return 0;
	for (size_t i = 0; i < file.symbols.count; i++) {
		struct name *name;

		if (!luge_symbols_function(&file.symbols, i, &symbol))
			continue;
		name = name_at(binary, symbol.address);
		if (!name && add_name(binary, &symbol) < 0)
			return -ENOMEM;
		if (name && symbol.binding == STB_GLOBAL && name->symbol.binding != STB_GLOBAL)
			name->symbol = symbol;
	}
	return 0;
}

/* They are numbered in the order of the sled map, which a debug file lacks and the trace has. */
static int count_namesakes(struct binary *binary, const struct luge_tracefile *trace,
			   const struct luge_tracefile_module *module)
{
	struct luge_map counts = {.allocator = &luge_libc_allocator};
	const struct luge_tracefile_function *function;
	int error = 0;

	for (uint32_t n = 0; !error && (function = nth_function(trace, module, n)); n++) {
		struct name *name = name_at(binary, function->address);
		uint32_t *count;

		if (!name)
			continue;
		count = luge_map_insert(
			&counts, luge_hash_bytes(0, name->symbol.name, strlen(name->symbol.name)));
		if (count)
			name->namesakes = (*count)++;
		else
			error = -ENOMEM;
	}
	luge_map_release(&counts);
	return error;
}

void luge_sources_name(struct luge_sources *sources, const struct luge_tracefile *trace,
		       const struct luge_tracefile_module *module,
		       struct luge_tracefile_function *function)
{
	const struct name *name;
	struct binary *binary;

	if (!survey_of(sources, trace, module).is_stripped)
		return;
	binary = binary_of(sources, module);
	if (!binary)
		return;
	if (!binary->has_read_names &&
	    (read_names(binary) < 0 || count_namesakes(binary, trace, module) < 0)) {
		sources->error = -ENOMEM;
		return;
	}
	binary->has_read_names = true;
	name = name_at(binary, function->address);
	if (name && strlen(name->symbol.name) <= LUGE_NAME_MAX_BYTES) {
		function->symbol = name->symbol.name;
		function->namesakes = name->namesakes;
	}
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
static const struct binary *dwarf_binary_of(struct luge_sources *sources,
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

		luge_lines_close(binary->lines);
		elf_end(binary->files.dwarf);
		elf_end(binary->files.symbols);
		free(binary->names.items);
		free(binary->variables.items);
		luge_map_release(&binary->name_numbers);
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
