#include "lib/recording/recording.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/recording/selection.h"
#include "names/aliases.h"
#include "names/stand_in.h"
#include "names/symbol.h"

void luge_recording_release(struct luge_recording *recording)
{
	for (size_t i = 0; i < recording->traces.count; i++)
		luge_tracefile_release(&recording->traces.items[i]);
	for (size_t i = 0; i < recording->functions.count; i++) {
		free(recording->functions.items[i].name);
		free(recording->functions.items[i].label);
		free(recording->functions.items[i].muted_callees.items);
		free(recording->functions.items[i].symbol);
	}
	luge_sources_release(recording->sources);
	free(recording->traces.items);
	free(recording->skipped.items);
	free(recording->functions.items);
	luge_map_release(&recording->function_numbers);
}

/* Guards the `sources` of every recording, whose lookups fill caches. */
static pthread_mutex_t sources_lock = PTHREAD_MUTEX_INITIALIZER;

/* Takes the lock, and returns whether there are sources. Release the lock in either case. */
static bool lock_sources(struct luge_recording *recording)
{
	pthread_mutex_lock(&sources_lock);
	if (!recording->sources)
		recording->sources = luge_sources_create(recording->symbol_files);
	recording->lacks_sources |= !recording->sources;
	return recording->sources;
}

int luge_recording_error(const struct luge_recording *recording)
{
	return recording->lacks_sources ? -ENOMEM : luge_sources_error(recording->sources);
}

static int set_symbol(struct luge_named_function *function, const char *symbol)
{
	struct luge_bytes buffer = {.allocator = &luge_libc_allocator};
	struct luge_span identity = luge_name_of(symbol, LUGE_NAME_IDENTITY, &buffer);
	size_t bytes = function->has_aliases ? luge_aliases_bytes(symbol) : strlen(symbol) + 1;

	function->symbol = buffer.failed ? NULL : malloc(bytes + identity.length);
	if (function->symbol) {
		memcpy(function->symbol, symbol, bytes);
		function->identity = (struct luge_span){
			memcpy(function->symbol + bytes, identity.text, identity.length),
			identity.length};
	}
	luge_bytes_release(&buffer);
	return function->symbol ? 0 : -ENOMEM;
}

static bool is_hashed(const char *symbol)
{
	struct luge_span stem = luge_symbol_split(symbol).stem;

	return luge_span_begins(stem, "_R") || luge_symbol_without_hash(stem).length < stem.length;
}

int luge_recording_identify(struct luge_recording *recording, const struct luge_tracefile *trace,
			    uint32_t id, struct luge_named_function *function)
{
	const struct luge_tracefile_function *recorded = luge_tracefile_function(trace, id);
	struct luge_tracefile_function known;
	struct luge_stand_in stand_in;

	*function = (struct luge_named_function){.origin = luge_tracefile_module(trace, id),
						 .original = id};
	function->module_path = function->origin ? function->origin->path : "?";
	function->module = luge_base_name(function->module_path);
	function->libcall = luge_tracefile_libcall(trace, id);
	if (function->libcall) {
		function->module = function->module_path = LUGE_LIBCALL_MODULE;
		return set_symbol(function, function->libcall->name);
	}
	if (!recorded) {
		function->origin = NULL;
		snprintf(stand_in.text, sizeof(stand_in.text), "function#%u", id);
		return set_symbol(function, stand_in.text);
	}
	known = *recorded;
	if (lock_sources(recording) && function->origin) {
		luge_sources_name(recording->sources, trace, function->origin, id, &known);
		if (!*known.symbol)
			function->build =
				luge_sources_build(recording->sources, trace, function->origin);
	}
	pthread_mutex_unlock(&sources_lock);
	function->address = known.address;
	function->original = known.original;
	function->has_aliases = known.flags & LUGE_FUNCTION_ALIASED;
	if (!recording->merges_hashed_namesakes || !is_hashed(known.symbol))
		function->namesakes = known.namesakes;
	return set_symbol(function, *known.symbol
					    ? known.symbol
					    : luge_stand_in_name(&stand_in, function->module_path,
								 known.address));
}

static struct luge_source source_of(struct luge_recording *recording,
				    const struct luge_named_function *function)
{
	struct luge_source source = {0};

	if (lock_sources(recording))
		source = luge_sources_find(recording->sources, function->origin, function->address);
	pthread_mutex_unlock(&sources_lock);
	return source;
}

bool luge_function_is_selected(struct luge_recording *recording, struct luge_name_filter *filter,
			       const struct luge_named_function *function)
{
	struct luge_source source =
		filter->needs_sources ? source_of(recording, function) : (struct luge_source){0};

	return luge_name_filter_selects(
		filter, &(struct luge_candidate){function->symbol, function->has_aliases,
						 function->module_path, function->address,
						 source.file, source.line});
}

uint64_t luge_function_hash(const struct luge_named_function *function)
{
	const uint64_t numbers[] = {function->build, function->namesakes};
	uint64_t hash = luge_hash_bytes(0, numbers, sizeof(numbers));

	hash = luge_hash_bytes(hash, function->module, strlen(function->module) + 1);
	return luge_hash_bytes(hash, function->identity.text, function->identity.length);
}

static bool is_same(const struct luge_named_function *a, const struct luge_named_function *b)
{
	return a->namesakes == b->namesakes && a->build == b->build &&
	       luge_span_equals(a->identity, b->identity) && !strcmp(a->module, b->module);
}

/* The key that the function has in `function_numbers`, or the free one that it would get. */
static uint64_t key_of(const struct luge_recording *recording,
		       const struct luge_named_function *function)
{
	uint64_t key = luge_function_hash(function);
	const uint32_t *number;

	while ((number = luge_map_find(&recording->function_numbers, key)) &&
	       !is_same(&recording->functions.items[*number - 1], function))
		key++;
	return key;
}

bool luge_recording_find(const struct luge_recording *recording,
			 const struct luge_named_function *function, uint32_t *index)
{
	const uint32_t *number =
		luge_map_find(&recording->function_numbers, key_of(recording, function));

	if (number)
		*index = *number - 1;
	return number;
}

/* Takes over the function's symbol if it returns 0. */
static int add_function(struct luge_recording *recording, struct luge_named_function function)
{
	struct luge_bytes name = {.allocator = &luge_libc_allocator};
	uint32_t *number = NULL;

	function.name = strdup(luge_name_of(function.symbol, LUGE_NAME_FULL, &name).text);
	luge_bytes_release(&name);
	if (function.name &&
	    !LUGE_TRY_RESERVE(&recording->functions, recording->functions.count + 1))
		number =
			luge_map_insert(&recording->function_numbers, key_of(recording, &function));
	if (!number) {
		free(function.name);
		return -ENOMEM;
	}
	recording->functions.items[recording->functions.count++] = function;
	*number = (uint32_t)recording->functions.count;
	return 0;
}

uint32_t luge_recording_function(struct luge_recording *recording,
				 const struct luge_tracefile *trace, uint32_t id)
{
	struct luge_named_function function;
	uint32_t index = LUGE_NO_FUNCTION;
	bool is_clone;

	if (luge_recording_identify(recording, trace, id, &function) < 0)
		return LUGE_NO_FUNCTION;
	is_clone = luge_symbol_split(function.symbol).clone != LUGE_NO_CLONE;
	if (function.original != id) {
		free(function.symbol);
		if (luge_recording_identify(recording, trace, function.original, &function) < 0)
			return LUGE_NO_FUNCTION;
	}
	if (!luge_recording_find(recording, &function, &index) &&
	    !add_function(recording, function))
		index = (uint32_t)recording->functions.count - 1;
	else
		free(function.symbol);
	if (is_clone && index != LUGE_NO_FUNCTION)
		recording->functions.items[index].has_clone = true;
	return index;
}

uint32_t luge_recording_adopt(struct luge_recording *recording,
			      const struct luge_named_function *function)
{
	struct luge_named_function copy = *function;
	uint32_t index;

	if (luge_recording_find(recording, function, &index))
		return index;
	copy.label = NULL;
	if (!set_symbol(&copy, function->symbol) && !add_function(recording, copy))
		return (uint32_t)recording->functions.count - 1;
	free(copy.symbol);
	return LUGE_NO_FUNCTION;
}

static int add_muted_call(struct luge_recording *recording, const struct luge_tracefile *trace,
			  struct luge_muted_call call)
{
	uint32_t callee = luge_recording_function(recording, trace, call.function);
	uint32_t index = luge_recording_function(recording, trace, call.caller);
	struct luge_named_function *caller;

	if (callee == LUGE_NO_FUNCTION || index == LUGE_NO_FUNCTION)
		return -ENOMEM;
	caller = &recording->functions.items[index];
	for (size_t i = 0; i < caller->muted_callees.count; i++) {
		if (caller->muted_callees.items[i] == callee)
			return 0;
	}
	return callee == index ? 0 : LUGE_APPEND(&caller->muted_callees, callee);
}

static int mark_partial(struct luge_recording *recording, const struct luge_tracefile *trace)
{
	for (size_t i = 0; i < trace->disabled_functions.count; i++) {
		uint32_t id = trace->disabled_functions.items[i];
		uint32_t index = luge_recording_function(recording, trace, id);

		if (index == LUGE_NO_FUNCTION)
			return -ENOMEM;
		recording->functions.items[index].is_partial = true;
		recording->functions.items[index].was_muted |=
			!!(luge_tracefile_function(trace, id)->disabled_by & LUGE_DISABLED_MUTED);
	}
	for (size_t i = 0; i < trace->muted_calls.count; i++) {
		if (add_muted_call(recording, trace, trace->muted_calls.items[i]) < 0)
			return -ENOMEM;
	}
	return 0;
}

int luge_recording_mark_partial(struct luge_recording *recording,
				const struct luge_selection *selection)
{
	int error = 0;

	for (size_t i = 0; i < recording->traces.count && !error; i++) {
		if (luge_selection_has_process(selection, &recording->traces.items[i]))
			error = mark_partial(recording, &recording->traces.items[i]);
	}
	return error;
}

/*
 * Marks the trace's timed functions, and notes their symbols. Or else it unmarks those that the
 * trace has without timing them, for which it need look up only the noted symbols.
 */
static int mark_timed(struct luge_recording *recording, const struct luge_tracefile *trace,
		      struct luge_map *symbols, bool is_timed)
{
	for (size_t i = 0; i < trace->names.count; i++) {
		const struct luge_tracefile_names *names = &trace->names.items[i];

		for (uint32_t n = 0; n < names->record.function_count; n++) {
			const struct luge_tracefile_function *function = &names->functions[n];
			uint32_t index;
			uint64_t key;

			if (!(function->flags & LUGE_FUNCTION_TIMED) == is_timed)
				continue;
			key = luge_hash_bytes(0, function->symbol, strlen(function->symbol));
			if (!is_timed && !luge_map_find(symbols, key))
				continue;
			index = luge_recording_function(recording, trace,
							names->record.first_function + n);
			if (index == LUGE_NO_FUNCTION || !luge_map_insert(symbols, key))
				return -ENOMEM;
			recording->functions.items[index].is_timed = is_timed;
		}
	}
	return 0;
}

int luge_recording_note_sampling(struct luge_recording *recording,
				 const struct luge_selection *selection)
{
	struct luge_map symbols = {.allocator = &luge_libc_allocator};
	int error = 0;

	for (size_t i = 0; i < recording->traces.count && !error; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		if (!trace->sample_period_ns || !luge_selection_has_process(selection, trace))
			continue;
		luge_sampling_add(&recording->sampling, trace);
		error = mark_timed(recording, trace, &symbols, true);
	}
	for (size_t i = 0; i < recording->traces.count && symbols.count && !error; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		if (trace->sample_period_ns && luge_selection_has_process(selection, trace))
			error = mark_timed(recording, trace, &symbols, false);
	}
	luge_map_release(&symbols);
	return error;
}

uint64_t luge_recording_lost_events(const struct luge_recording *recording)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		/* In trace mode, a later file has all that an earlier one has, losses included. */
		if (!trace->is_superseded || trace->process.mode == LUGE_MODE_RING)
			lost += trace->lost_events;
	}
	return lost;
}

uint64_t luge_recording_start_of(const struct luge_recording *recording,
				 const struct luge_tracefile *trace)
{
	uint64_t start_unix_ns = LUGE_MAX(trace->process.start_unix_ns, recording->start_unix_ns);

	/* The limit keeps the arithmetic of times from overflowing on a damaged trace. */
	return LUGE_MIN(start_unix_ns - recording->start_unix_ns, UINT64_C(1) << 60);
}

struct luge_source luge_function_source(struct luge_recording *recording, uint32_t function)
{
	return source_of(recording, &recording->functions.items[function]);
}

enum luge_inlined luge_function_inlined(struct luge_recording *recording, uint32_t function)
{
	const struct luge_named_function *named = &recording->functions.items[function];
	enum luge_inlined inlined = LUGE_INLINED_UNKNOWN;

	if (lock_sources(recording))
		inlined = luge_sources_inlined(recording->sources, named->origin, named->symbol,
					       named->address);
	pthread_mutex_unlock(&sources_lock);
	return inlined;
}

const struct luge_prototype *luge_function_prototype(struct luge_recording *recording,
						     const struct luge_tracefile *trace,
						     uint32_t function)
{
	const struct luge_named_function *named = &recording->functions.items[function];
	const struct luge_prototype *prototype = NULL;

	/* A clone may take other parameters than the source gives it, or in other registers. */
	if (named->has_clone)
		return NULL;
	if (lock_sources(recording))
		prototype = luge_sources_prototype(recording->sources, trace, function,
						   named->origin, named->symbol, named->address);
	pthread_mutex_unlock(&sources_lock);
	return prototype;
}

/* The nearest module below the address, unless dlclose() has let two builds be there in turn. */
static const struct luge_tracefile_module *module_below(const struct luge_tracefile *trace,
							uint64_t address)
{
	const struct luge_tracefile_module *nearest = NULL;
	bool is_ambiguous = false;

	for (size_t i = 0; i < trace->modules.count; i++) {
		const struct luge_tracefile_module *module = &trace->modules.items[i];

		if (module->record.load_bias > address)
			continue;
		if (!nearest || module->record.load_bias > nearest->record.load_bias) {
			nearest = module;
			is_ambiguous = false;
		} else if (module->record.load_bias == nearest->record.load_bias) {
			is_ambiguous |= luge_build_key(luge_module_build_id(module)) !=
					luge_build_key(luge_module_build_id(nearest));
		}
	}
	return is_ambiguous ? NULL : nearest;
}

const struct luge_variable *luge_recording_variable(struct luge_recording *recording,
						    const struct luge_tracefile *trace,
						    uint64_t address, uint64_t *offset)
{
	const struct luge_tracefile_module *module = module_below(trace, address);
	const struct luge_variable *variable = NULL;

	if (!module)
		return NULL;
	address -= module->record.load_bias;
	if (lock_sources(recording))
		variable = luge_sources_variable(recording->sources, module, address);
	pthread_mutex_unlock(&sources_lock);
	*offset = variable ? address - variable->address : 0;
	return variable;
}
