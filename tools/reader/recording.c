#include "reader/recording.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "format/names.h"
#include "options/demangle.h"
#include "reader/overlap.h"
#include "reader/sources.h"
#include "xray/convert.h"
#include "xray/log.h"

struct search {
	struct luge_recording *recording;
	struct luge_map seen; /* by device and inode */
	struct luge_problem *problem;
	struct luge_xray_maps *maps;
};

bool luge_is_trace_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && !strcmp(dot, ".luge");
}

static int add_trace(struct search *search, const char *path)
{
	struct luge_trace trace;
	int error = luge_trace_load(&trace, path, search->problem);

	if (error)
		luge_trace_release(&trace);
	else
		*LUGE_PUSH(&search->recording->traces) = trace;
	return error;
}

static int add_log(struct search *search, const char *log_path)
{
	struct luge_recording *recording = search->recording;
	struct luge_xray_traces traces;
	int error = luge_xray_convert(log_path, search->maps, &traces, search->problem);

	for (size_t i = 0; i < traces.files.count; i++) {
		char *path = luge_print("/proc/self/fd/%d", fileno(traces.files.items[i]));
		size_t index = recording->traces.count;

		error = error ? error : add_trace(search, path);
		if (error) {
			fclose(traces.files.items[i]);
		} else {
			recording->traces.items[index].log_path = luge_copy(log_path);
			recording->traces.items[index].converted = traces.files.items[i];
		}
		free(path);
	}
	free((void *)traces.files.items);
	return error;
}

static bool is_log(const struct search *search, const FTSENT *entry)
{
	bool is_named = entry->fts_level == FTS_ROOTLEVEL;

	return (is_named || (search->maps && !luge_is_trace_name(entry->fts_name))) &&
	       luge_xray_is_log(entry->fts_path, is_named);
}

static int add_file(struct search *search, const FTSENT *entry)
{
	const struct stat *status = entry->fts_statp;
	int error;

	if (entry->fts_info == FTS_F) {
		uint32_t *seen = luge_need(luge_map_insert(
			&search->seen, luge_hash(status->st_dev, 64) ^ status->st_ino));

		if ((*seen)++)
			return 0;
	}
	error = (is_log(search, entry) ? add_log : add_trace)(search, entry->fts_path);
	if (!error || entry->fts_level == FTS_ROOTLEVEL || error == -ENOTSUP)
		return error;
	/* A process killed as it began leaves an empty file, which must not hide the others. */
	luge_say("skipped: %s", search->problem->text);
	return 0;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int add_path(struct search *search, char *path)
{
	FTS *walk = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
	bool found = false;
	int error = 0;

	for (const FTSENT *entry; walk && !error && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_DNR) {
			error = luge_problem_set(
				search->problem,
				"cannot read the folder %s: %s; check its permissions",
				entry->fts_path, luge_error_text(-entry->fts_errno));
		} else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP &&
			   (entry->fts_level == FTS_ROOTLEVEL ||
			    luge_is_trace_name(entry->fts_name) || is_log(search, entry))) {
			found = true;
			error = add_file(search, entry);
		}
	}
	if (walk)
		fts_close(walk);
	if (!error && !found)
		return luge_problem_set(search->problem,
					"there is no .luge file in '%s'; make one with luge record",
					path);
	return error;
}

/* The files of one process are adjacent: its snapshots by their end, and then its own trace. */
static int by_start(const void *left, const void *right)
{
	const struct luge_trace *a = left, *b = right;
	int host_order = strcmp(a->host, b->host);
	bool a_is_copy = a->ending == LUGE_ENDING_SNAPSHOT;

	if (a->process.start_unix_ns != b->process.start_unix_ns)
		return a->process.start_unix_ns < b->process.start_unix_ns ? -1 : 1;
	if (host_order)
		return host_order;
	if (a->process.pid != b->process.pid)
		return a->process.pid < b->process.pid ? -1 : 1;
	if (a_is_copy != (b->ending == LUGE_ENDING_SNAPSHOT))
		return a_is_copy ? -1 : 1;
	if (a->duration_ns != b->duration_ns)
		return a->duration_ns < b->duration_ns ? -1 : 1;
	return strcmp(luge_trace_name(a), luge_trace_name(b));
}

int luge_recording_load(struct luge_recording *recording, char *const *paths, size_t count,
			struct luge_problem *problem)
{
	return luge_recording_load_with_logs(recording, paths, count, NULL, problem);
}

int luge_recording_load_with_logs(struct luge_recording *recording, char *const *paths,
				  size_t count, struct luge_xray_maps *maps,
				  struct luge_problem *problem)
{
	struct search search = {recording, {.allocator = &luge_libc_allocator}, problem, maps};
	char default_folder[] = LUGE_DEFAULT_FOLDER;
	int error = 0;

	*recording = (struct luge_recording){.function_numbers.allocator = &luge_libc_allocator};
	for (size_t i = 0; i < LUGE_MAX(count, 1) && !error; i++)
		error = add_path(&search, count ? paths[i] : default_folder);
	luge_map_release(&search.seen);
	if (error)
		return error;
	if (!recording->traces.count)
		return luge_problem_set(problem, "none of those files is a trace that can be read");
	qsort(recording->traces.items, recording->traces.count, sizeof(struct luge_trace),
	      by_start);
	luge_join_overlaps(recording);
	/* A trace whose start is lost has 0 there. */
	for (size_t i = 0; i < recording->traces.count && !recording->start_unix_ns; i++)
		recording->start_unix_ns = recording->traces.items[i].process.start_unix_ns;
	return 0;
}

void luge_recording_release(struct luge_recording *recording)
{
	for (size_t i = 0; i < recording->traces.count; i++)
		luge_trace_release(&recording->traces.items[i]);
	for (size_t i = 0; i < recording->functions.count; i++) {
		free(recording->functions.items[i].name);
		free(recording->functions.items[i].symbol);
	}
	luge_sources_release(recording->sources);
	free(recording->traces.items);
	free(recording->functions.items);
	luge_map_release(&recording->function_numbers);
}

/* All but the demangled name. */
static struct luge_named_function identify(struct luge_recording *recording,
					   const struct luge_trace *trace, uint32_t id)
{
	const struct luge_trace_function *recorded = luge_trace_function(trace, id);
	struct luge_named_function function = {.origin = luge_trace_module(trace, id)};
	struct luge_trace_function known;
	struct luge_stand_in stand_in;

	function.module_path = function.origin ? function.origin->path : "?";
	function.module = luge_base_name(function.module_path);
	if (!recorded) {
		function.origin = NULL;
		function.symbol = luge_print("function#%u", id);
		return function;
	}
	known = *recorded;
	if (function.origin)
		luge_sources_name(recording, trace, function.origin, &known);
	if (function.origin && !*known.symbol)
		function.build = luge_sources_build(recording, trace, function.origin);
	function.address = known.address;
	function.namesakes = known.namesakes;
	function.symbol = luge_copy(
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

uint32_t luge_recording_function(struct luge_recording *recording, const struct luge_trace *trace,
				 uint32_t id)
{
	struct luge_named_function function = identify(recording, trace, id);
	struct luge_bytes name = {.allocator = &luge_libc_allocator};
	uint32_t *number = luge_need(
		luge_map_insert(&recording->function_numbers, key_of(recording, &function)));

	if (*number) {
		free(function.symbol);
		return *number - 1;
	}
	function.name = luge_copy(luge_demangle(function.symbol, LUGE_DEMANGLE_SIGNATURE, &name)
					  ? (const char *)name.data
					  : function.symbol);
	luge_bytes_release(&name);
	*LUGE_PUSH(&recording->functions) = function;
	*number = (uint32_t)recording->functions.count;
	return *number - 1;
}

void luge_recording_mark_partial(struct luge_recording *recording, const struct luge_trace *trace)
{
	for (size_t i = 0; i < trace->held_functions.count; i++) {
		uint32_t index =
			luge_recording_function(recording, trace, trace->held_functions.items[i]);

		recording->functions.items[index].is_partial = true;
	}
}

uint64_t luge_recording_lost_events(const struct luge_recording *recording)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_trace *trace = &recording->traces.items[i];

		/* In trace mode, a later file has all that an earlier one has, losses included. */
		if (!trace->is_superseded || trace->process.mode == LUGE_MODE_RING)
			lost += trace->lost_events;
	}
	return lost;
}

uint64_t luge_recording_start_of(const struct luge_recording *recording,
				 const struct luge_trace *trace)
{
	uint64_t start_unix_ns = LUGE_MAX(trace->process.start_unix_ns, recording->start_unix_ns);

	/* The limit keeps the arithmetic of times from overflowing on a damaged trace. */
	return LUGE_MIN(start_unix_ns - recording->start_unix_ns, UINT64_C(1) << 60);
}

void luge_recording_warn(const struct luge_recording *recording)
{
	/* Forked children repeat their parent's notes. */
	struct luge_map said = {.allocator = &luge_libc_allocator};

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_trace *trace = &recording->traces.items[i];

		for (size_t w = 0; w < trace->warnings.count; w++) {
			const char *warning = trace->warnings.items[w];
			uint64_t key = luge_hash_bytes(trace->is_damaged ? i + 1 : 0, warning,
						       strlen(warning));
			uint32_t *times = luge_need(luge_map_insert(&said, key));

			if (!(*times)++)
				luge_say("warning: %s: %s", luge_trace_name(trace), warning);
		}
	}
	luge_map_release(&said);
}
