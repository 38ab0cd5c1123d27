#include "lib/load/search.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/load/load.h"
#include "lib/load/overlap.h"
#include "lib/util/files.h"
#include "lib/util/folders.h"

struct trace_search {
	struct luge_recording *recording;
	struct luge_map seen; /* by device and inode */
	struct luge_problem *problem;
	const struct luge_importer *importer;
	bool has_found; /* under the path in hand */
};

bool luge_is_trace_name(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && !strcmp(dot, ".luge");
}

static int add_trace(struct trace_search *search, const char *path)
{
	struct luge_tracefile trace;
	int error = luge_tracefile_load(&trace, path, search->problem);

	if (!error)
		error = LUGE_APPEND(&search->recording->traces, trace);
	if (error)
		luge_tracefile_release(&trace);
	return error;
}

static int add_foreign(struct trace_search *search, const char *foreign_path)
{
	struct luge_recording *recording = search->recording;
	luge_converted_files files = {0};
	int error =
		search->importer->convert(search->importer, foreign_path, &files, search->problem);

	for (size_t i = 0; i < files.count; i++) {
		struct luge_tracefile *trace;

		error = error ? error
			      : add_trace(search,
					  luge_descriptor_link(fileno(files.items[i])).text);
		if (error) {
			fclose(files.items[i]);
			continue;
		}
		trace = &recording->traces.items[recording->traces.count - 1];
		trace->converted = files.items[i];
		trace->log_path = strdup(foreign_path);
		error = trace->log_path ? 0 : -ENOMEM;
	}
	free((void *)files.items);
	return error;
}

static bool is_foreign(const struct trace_search *search, const struct luge_folder_entry *entry)
{
	return search->importer && (entry->is_root || !luge_is_trace_name(entry->name)) &&
	       search->importer->takes(search->importer, entry->path, entry->is_root);
}

static int add_file(struct trace_search *search, const struct luge_folder_entry *entry)
{
	struct stat status;
	int error;

	if (!stat(entry->path, &status) && S_ISREG(status.st_mode)) {
		uint32_t *seen = luge_map_insert(&search->seen,
						 luge_hash(status.st_dev, 64) ^ status.st_ino);

		if (!seen)
			return -ENOMEM;
		if ((*seen)++)
			return 0;
	}
	error = (is_foreign(search, entry) ? add_foreign : add_trace)(search, entry->path);
	if (!error || entry->is_root || error == -ENOTSUP || error == -ENOMEM)
		return error;
	/* A process killed as it began leaves an empty file, which must not hide the others. */
	return LUGE_APPEND(&search->recording->skipped, *search->problem);
}

static int add_entry(void *context, const struct luge_folder_entry *entry)
{
	struct trace_search *search = context;

	if (entry->error == -ENOMEM)
		return entry->error;
	if (entry->error)
		return luge_problem_set(search->problem,
					"cannot read the folder %s: %s; check its permissions",
					entry->path, luge_error_text(entry->error));
	if (!entry->is_root && !luge_is_trace_name(entry->name) && !is_foreign(search, entry))
		return 0;
	search->has_found = true;
	return add_file(search, entry);
}

static int add_path(struct trace_search *search, const char *path)
{
	struct luge_folder_visitor visitor = {
		.visit = add_entry, .context = search, .follows_links = true};
	int error;

	search->has_found = false;
	error = luge_folder_walk(path, &visitor);
	if (!error && !search->has_found)
		return luge_problem_set(search->problem,
					"there is no .luge file in '%s'; make one with luge record",
					path);
	return error;
}

/* The files of one process are adjacent: its snapshots by their end, and then its own trace. */
static int by_start(const void *left, const void *right)
{
	const struct luge_tracefile *a = left, *b = right;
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
	return strcmp(luge_tracefile_name(a), luge_tracefile_name(b));
}

static bool share_a_thread(const struct luge_tracefile *a, const struct luge_tracefile *b)
{
	for (size_t i = 0, j = 0; i < a->threads.count && j < b->threads.count;) {
		if (a->threads.items[i].serial == b->threads.items[j].serial)
			return true;
		*(a->threads.items[i].serial < b->threads.items[j].serial ? &i : &j) += 1;
	}
	return !a->threads.count;
}

/* The other is its source, or an earlier cut with some of the same calls. */
static bool repeats(const struct luge_tracefile *cut, const struct luge_tracefile *other)
{
	if (cut->process.pid != other->process.pid ||
	    cut->process.start_unix_ns != other->process.start_unix_ns)
		return false;
	return !luge_tracefile_is_cut(other) ||
	       (other < cut && cut->cut.from_ns < luge_tracefile_to_ns(other) &&
		other->cut.from_ns < luge_tracefile_to_ns(cut) && share_a_thread(cut, other));
}

/* A cut numbers its slots anew, so it cannot be joined with other files of its process. */
static int skip_repeated_cuts(struct luge_recording *recording)
{
	struct luge_tracefile *traces = recording->traces.items;

	for (size_t i = recording->traces.count; i--;) {
		struct luge_problem reason;
		size_t other = 0;

		if (!luge_tracefile_is_cut(&traces[i]))
			continue;
		while (other < recording->traces.count && !repeats(&traces[i], &traces[other]))
			other++;
		if (other == recording->traces.count)
			continue;
		luge_problem_set(&reason, "%s is a cut that repeats calls of %s; read it alone",
				 traces[i].path, traces[other].path);
		if (LUGE_APPEND(&recording->skipped, reason) < 0)
			return -ENOMEM;
		luge_tracefile_release(&traces[i]);
		memmove(&traces[i], &traces[i + 1],
			(--recording->traces.count - i) * sizeof(*traces));
	}
	return 0;
}

static int load_all(struct luge_recording *recording, char *const *paths, size_t count,
		    const struct luge_importer *importer, struct luge_problem *problem)
{
	struct trace_search search = {.recording = recording,
				      .seen = {.allocator = &luge_libc_allocator},
				      .problem = problem,
				      .importer = importer};
	int error = 0;

	*recording = (struct luge_recording){.function_numbers.allocator = &luge_libc_allocator};
	for (size_t i = 0; i < LUGE_MAX(count, 1) && !error; i++)
		error = add_path(&search, count ? paths[i] : LUGE_DEFAULT_FOLDER);
	luge_map_release(&search.seen);
	if (error)
		return error;
	if (!recording->traces.count)
		return luge_problem_set(problem, "none of those files is a trace that can be read");
	qsort(recording->traces.items, recording->traces.count, sizeof(struct luge_tracefile),
	      by_start);
	if (skip_repeated_cuts(recording) < 0)
		return -ENOMEM;
	/* A trace whose start is lost has 0 there. */
	for (size_t i = 0; i < recording->traces.count && !recording->start_unix_ns; i++)
		recording->start_unix_ns = recording->traces.items[i].process.start_unix_ns;
	return luge_join_overlaps(recording);
}

int luge_recording_load(struct luge_recording *recording, char *const *paths, size_t count,
			const struct luge_importer *importer, struct luge_problem *problem)
{
	int error = load_all(recording, paths, count, importer, problem);

	if (error == -ENOMEM)
		luge_problem_set(problem, "out of memory");
	return error;
}
