#include "command/record/resolve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command/suggestions.h"
#include "lib/launch/debug_view.h"
#include "lib/launch/libraries.h"
#include "lib/util/fail.h"
#include "options/arguments.h"
#include "options/filter_file.h"
#include "options/triggers.h"

struct resolver {
	struct luge_name_filter patterns; /* of all the settings */
	struct luge_bytes *stand_ins;     /* one for each */
	const struct luge_symbol_files *extra;
	const luge_loaded_files *loaded; /* or NULL */
	luge_file_names paths;
};

static char *results_path;

/* Of a list of GLOB or GLOB/N, which may be NULL. */
static void add_choices(struct luge_name_filter *patterns, const char *list)
{
	while (list && *list) {
		struct luge_argument_choice choice;

		if (!luge_argument_choice_parse(&choice, luge_list_next(&list)))
			luge_name_filter_add(patterns, LUGE_FILTER_ONLY, choice.glob);
	}
}

static void add_patterns(struct luge_name_filter *patterns, const struct luge_settings *settings)
{
	const char *const lists[] = {settings->inside, settings->backtrace, settings->timed};
	struct luge_triggers triggers;
	struct luge_problem problem;

	/* The settings have been checked, and the agent says what else is wrong with a pattern. */
	luge_name_filter_add_settings(patterns, settings, &problem);
	for (size_t i = 0; i < LUGE_COUNT_OF(lists); i++)
		luge_name_filter_add_list(patterns, LUGE_FILTER_ONLY, lists[i]);
	add_choices(patterns, settings->args);
	add_choices(patterns, settings->strings);
	if (luge_triggers_parse(&triggers, settings->snapshot_on, &problem) < 0)
		return;
	for (size_t i = 0; i < triggers.count; i++)
		luge_name_filter_add(patterns, LUGE_FILTER_ONLY, triggers.items[i].glob);
}

/* A match by a name that the binary itself has needs no help. */
static void match_functions(struct resolver *resolver, const struct luge_binary *binary,
			    const struct luge_debug_view *view)
{
	struct luge_name_filter *patterns = &resolver->patterns;

	for (size_t f = 0; f < binary->functions.count; f++) {
		const char *own = binary->functions.functions[f].symbol;
		struct luge_stand_in stand_in;
		struct luge_candidate candidate = luge_debug_view_candidate(view, f, &stand_in);
		bool is_renamed = view->named.functions[f].symbol != own;

		if (!is_renamed && !candidate.file)
			continue;
		luge_name_filter_selects(patterns, &candidate);
		luge_stand_in_name(&stand_in, view->path, candidate.address);
		for (size_t i = 0; i < patterns->count; i++) {
			if (luge_name_filter_just_matched(patterns, i) &&
			    (luge_pattern_needs_source(&patterns->patterns[i]) ? !!candidate.file
									       : is_renamed))
				luge_bytes_put_text(&resolver->stand_ins[i], stand_in.text);
		}
	}
}

/* `name` is what the agent will call it. */
static void look_in(struct resolver *resolver, const char *path, const char *name)
{
	struct luge_debug_view view;
	struct luge_problem problem;
	struct luge_binary binary;

	if (luge_binary_open(&binary, path, &problem) < 0)
		return;
	if (binary.functions.count) {
		luge_debug_view_open(&view, &binary, path, resolver->extra,
				     resolver->patterns.needs_sources);
		if (resolver->patterns.needs_sources && !view.lines)
			luge_say("warning: the sources of %s are not known; " LUGE_SOURCE_ADVICE,
				 path);
		view.path = name;
		match_functions(resolver, &binary, &view);
		luge_debug_view_close(&view);
	}
	luge_binary_close(&binary);
}

/* A wrapper such as taskset has the traced program among its arguments. */
static void add_program(luge_file_names *paths, const char *name)
{
	char *found = luge_find_program(name);
	char *path = found ? realpath(found, NULL) : NULL;

	if (path) {
		*LUGE_PUSH(paths) = path;
		luge_libraries_list(path, paths);
	}
	free(found);
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static void look_in_all(struct resolver *resolver, const char *program, char *const *arguments)
{
	luge_file_names *paths = &resolver->paths;

	if (program)
		add_program(paths, program);
	while (program && *++arguments)
		add_program(paths, *arguments);
	for (size_t i = 0; i < resolver->extra->files.count; i++)
		*LUGE_PUSH(paths) = luge_xstrdup(resolver->extra->files.items[i].path);
	if (paths->count)
		qsort((void *)paths->items, paths->count, sizeof(*paths->items), by_text);
	for (size_t i = 0; i < paths->count; i++) {
		if (!i || strcmp(paths->items[i], paths->items[i - 1]) != 0)
			look_in(resolver, paths->items[i], paths->items[i]);
	}
	for (size_t i = 0; resolver->loaded && i < resolver->loaded->count; i++)
		look_in(resolver, resolver->loaded->items[i].path, resolver->loaded->items[i].name);
}

static void remove_results(void)
{
	unlink(results_path);
	free(results_path);
}

/* A child that runs as another user must be able to read it. */
static void publish(const struct luge_bytes *results)
{
	const char *folder = getenv("TMPDIR");
	int fd;

	results_path = luge_xasprintf("%s/luge-resolved-XXXXXX",
				      folder && *folder == '/' ? folder : "/tmp");
	fd = mkstemp(results_path);
	if (fd >= 0)
		atexit(remove_results);
	if (fd < 0 || fchmod(fd, 0644) < 0 ||
	    write(fd, results->data, results->size) != (ssize_t)results->size || close(fd) < 0)
		luge_fail(LUGE_EXIT_FAILURE,
			  "cannot write %s: %s; set TMPDIR to a folder that can be written",
			  results_path, strerror(errno));
	setenv("LUGE_RESOLVED", results_path, 1);
}

/* The program may be NULL. */
static void resolve(struct resolver resolver, const struct luge_settings *settings,
		    const char *program, char *const *arguments)
{
	struct luge_bytes results = {.allocator = &luge_libc_allocator};

	luge_name_filter_init(&resolver.patterns, &luge_libc_allocator);
	resolver.patterns.knows_sources = true;
	add_patterns(&resolver.patterns, settings);
	resolver.stand_ins = luge_xcalloc(resolver.patterns.count + 1, sizeof(*resolver.stand_ins));
	for (size_t i = 0; i < resolver.patterns.count; i++)
		resolver.stand_ins[i].allocator = &luge_libc_allocator;
	if (resolver.patterns.count)
		look_in_all(&resolver, program, arguments);
	for (size_t i = 0; i < resolver.patterns.count; i++) {
		struct luge_bytes *stand_ins = &resolver.stand_ins[i];

		if (stand_ins->size || resolver.patterns.patterns[i].is_source) {
			luge_bytes_put_text(stand_ins, "");
			luge_bytes_put_text(&results, resolver.patterns.patterns[i].text);
			luge_bytes_put(&results, luge_check_bytes(stand_ins), stand_ins->size);
		}
		luge_bytes_release(stand_ins);
	}
	if (results.size && luge_check_bytes(&results))
		publish(&results);
	while (resolver.paths.count)
		free(resolver.paths.items[--resolver.paths.count]);
	free((void *)resolver.paths.items);
	free(resolver.stand_ins);
	luge_bytes_release(&results);
	luge_name_filter_release(&resolver.patterns);
}

void luge_resolve_patterns(const struct luge_settings *settings, const char *program,
			   char *const *arguments, const struct luge_symbol_files *extra)
{
	resolve((struct resolver){.extra = extra}, settings, program, arguments);
}

void luge_resolve_patterns_in(const struct luge_settings *settings, const luge_loaded_files *loaded,
			      const struct luge_symbol_files *extra)
{
	resolve((struct resolver){.extra = extra, .loaded = loaded}, settings, NULL, NULL);
}
