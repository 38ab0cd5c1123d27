#include "lib/recording/recording.h"

#include <stdlib.h>
#include <string.h>

#include "format/names.h"
#include "lib/recording/selection.h"
#include "options/demangle.h"

void luge_recording_release(struct luge_recording *recording)
{
	for (size_t i = 0; i < recording->traces.count; i++)
		luge_tracefile_release(&recording->traces.items[i]);
	for (size_t i = 0; i < recording->functions.count; i++) {
		free(recording->functions.items[i].name);
		free(recording->functions.items[i].symbol);
	}
	luge_sources_release(recording->sources);
	free(recording->traces.items);
	free(recording->skipped.items);
	free(recording->functions.items);
	luge_map_release(&recording->function_numbers);
}

static struct luge_sources *sources_of(struct luge_recording *recording)
{
	if (!recording->sources)
		recording->sources = luge_check_alloc(luge_sources_create(recording->symbol_files));
	return recording->sources;
}

/* All but the demangled name. */
static struct luge_named_function identify(struct luge_recording *recording,
					   const struct luge_tracefile *trace, uint32_t id)
{
	const struct luge_tracefile_function *recorded = luge_tracefile_function(trace, id);
	struct luge_named_function function = {.origin = luge_tracefile_module(trace, id)};
	struct luge_tracefile_function known;
	struct luge_stand_in stand_in;

	function.module_path = function.origin ? function.origin->path : "?";
	function.module = luge_base_name(function.module_path);
	if (!recorded) {
		function.origin = NULL;
		function.symbol = luge_xasprintf("function#%u", id);
		return function;
	}
	known = *recorded;
	if (function.origin)
		luge_sources_name(sources_of(recording), trace, function.origin, &known);
	if (function.origin && !*known.symbol)
		function.build = luge_sources_build(sources_of(recording), trace, function.origin);
	function.address = known.address;
	function.namesakes = known.namesakes;
	function.symbol = luge_xstrdup(
		*known.symbol ? known.symbol
			      : luge_stand_in_name(&stand_in, function.module_path, known.address));
	return function;
}

static bool is_same(const struct luge_named_function *a, const struct luge_named_function *b)
{
	return a->namesakes == b->namesakes && a->build == b->build &&
	       !strcmp(a->symbol, b->symbol) && !strcmp(a->module, b->module);
}

/* The key that the function has in `function_numbers`, or the free one that it would get. */
static uint64_t key_of(const struct luge_recording *recording,
		       const struct luge_named_function *function)
{
	uint64_t key = luge_hash_bytes(function->build + function->namesakes, function->symbol,
				       strlen(function->symbol));
	const uint32_t *number;

	key = luge_hash_bytes(key, function->module, strlen(function->module));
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

uint32_t luge_recording_function(struct luge_recording *recording,
				 const struct luge_tracefile *trace, uint32_t id)
{
	struct luge_named_function function = identify(recording, trace, id);
	struct luge_bytes name = {.allocator = &luge_libc_allocator};
	uint32_t *number = luge_check_alloc(
		luge_map_insert(&recording->function_numbers, key_of(recording, &function)));

	if (*number) {
		free(function.symbol);
		return *number - 1;
	}
	function.name = luge_xstrdup(luge_demangle(function.symbol, LUGE_DEMANGLE_SIGNATURE, &name)
					     ? (const char *)name.data
					     : function.symbol);
	luge_bytes_release(&name);
	*LUGE_PUSH(&recording->functions) = function;
	*number = (uint32_t)recording->functions.count;
	return *number - 1;
}

static void mark_partial(struct luge_recording *recording, const struct luge_tracefile *trace)
{
	for (size_t i = 0; i < trace->disabled_functions.count; i++) {
		uint32_t id = trace->disabled_functions.items[i];
		uint32_t index = luge_recording_function(recording, trace, id);
		struct luge_named_function *function = &recording->functions.items[index];

		function->is_partial = true;
		function->was_muted |=
			!!(luge_tracefile_function(trace, id)->disabled_by & LUGE_DISABLED_MUTED);
	}
}

void luge_recording_mark_partial(struct luge_recording *recording,
				 const struct luge_selection *selection)
{
	for (size_t i = 0; i < recording->traces.count; i++) {
		if (luge_selection_has_process(selection, &recording->traces.items[i]))
			mark_partial(recording, &recording->traces.items[i]);
	}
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

void luge_recording_warn(const struct luge_recording *recording)
{
	/* Forked children repeat their parent's warnings. */
	struct luge_map said = {.allocator = &luge_libc_allocator};

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		for (size_t w = 0; w < trace->warnings.count; w++) {
			const char *warning = trace->warnings.items[w];
			uint64_t key = luge_hash_bytes(trace->is_damaged ? i + 1 : 0, warning,
						       strlen(warning));
			uint32_t *times = luge_check_alloc(luge_map_insert(&said, key));

			if (!(*times)++)
				luge_say("warning: %s: %s", luge_tracefile_name(trace), warning);
		}
	}
	luge_map_release(&said);
}

struct luge_source luge_function_source(struct luge_recording *recording, uint32_t function)
{
	const struct luge_named_function *named = &recording->functions.items[function];

	return luge_sources_find(sources_of(recording), named->origin, named->address);
}

const struct luge_prototype *luge_function_prototype(struct luge_recording *recording,
						     const struct luge_tracefile *trace,
						     uint32_t function)
{
	const struct luge_named_function *named = &recording->functions.items[function];

	return luge_sources_prototype(sources_of(recording), trace, function, named->origin,
				      named->symbol, named->address);
}
