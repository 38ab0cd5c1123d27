#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/list/filter.h"
#include "command/session.h"
#include "command/settings_flags.h"
#include "command/suggestions.h"
#include "command/symbol_problems.h"
#include "lib/analysis/labels.h"
#include "lib/util/human.h"

static const struct luge_table_column columns[] = {
	{"name", NULL, LUGE_CELL_TEXT},           {NULL, "Function", LUGE_CELL_NAME},
	{"symbol", NULL, LUGE_CELL_TEXT},         {"address", "Address", LUGE_CELL_TEXT},
	{"selected", "Selected", LUGE_CELL_FLAG}, {"aliases", NULL, LUGE_CELL_TEXT},
};

/* Returns how many functions are selected. */
static size_t select_functions(struct luge_debug_view *view, struct luge_name_filter *filter)
{
	size_t count = 0;

	for (size_t i = 0; i < view->named.count; i++) {
		struct luge_stand_in stand_in;
		struct luge_candidate candidate = luge_debug_view_candidate(view, i, &stand_in);

		if (luge_name_filter_selects(filter, &candidate)) {
			view->named.functions[i].flags |= LUGE_FUNCTION_SELECTED;
			count++;
		}
	}
	return count;
}

static void add_row(struct luge_table *table, const struct luge_function *function,
		    const char *path)
{
	struct luge_bytes buffer = {.allocator = &luge_libc_allocator};
	struct luge_stand_in stand_in;
	struct luge_candidate candidate = luge_function_candidate(function, path, &stand_in);
	const char *name = luge_name_of(candidate.symbol, LUGE_NAME_FULL, &buffer).text;
	char *aliases = luge_label_aliases(candidate.symbol, candidate.has_aliases);

	luge_table_text(table, name);
	if (aliases)
		luge_table_printf(table, "%s [" LUGE_ALIASES_WORDS " %s]", name, aliases);
	else
		luge_table_text(table, name);
	luge_table_text(table, function->symbol);
	luge_table_printf(table, "0x%llx", (unsigned long long)function->address);
	luge_table_number(table, !!(function->flags & LUGE_FUNCTION_SELECTED));
	luge_table_text(table, aliases);
	free(aliases);
	luge_bytes_release(&buffer);
}

static void print(const struct luge_debug_view *view, size_t selected, unsigned format)
{
	struct luge_table table = LUGE_TABLE_OF(columns);
	struct luge_document document = {0};
	size_t count = view->named.count;

	for (size_t i = 0; i < count; i++)
		add_row(&table, &view->named.functions[i], view->path);
	luge_document_table(&document, "functions", table, LUGE_IN_ALL);
	luge_document_gap(&document);
	luge_document_paragraph(&document, "%s function%s with sleds, %s selected.",
				luge_human_count(count).text, luge_plural(count),
				luge_human_count(selected).text);
	luge_render(&document, format, stdout);
	luge_document_release(&document);
}

static void warn_of_unmatched(const struct luge_name_filter *filter,
			      const struct luge_debug_view *view)
{
	size_t warned = 0;

	for (size_t i = 0; i < filter->count; i++) {
		struct luge_suggestions suggestions = {.pattern = &filter->patterns[i]};
		char *question;

		if (filter->patterns[i].matched)
			continue;
		for (size_t f = 0; warned < LUGE_SUGGESTED_PATTERNS_MAX && f < view->named.count;
		     f++) {
			if (view->named.functions[f].symbol)
				luge_suggestions_offer(&suggestions,
						       view->named.functions[f].symbol, view->path);
		}
		warned++;
		question = luge_suggestions_take(&suggestions, true);
		luge_say("warning: the pattern '%s' matched no function%s",
			 filter->patterns[i].text,
			 filter->patterns[i].is_source && !view->lines ? "; " LUGE_SOURCE_ADVICE
								       : question);
		free(question);
	}
}

static void warn_of_sleds(const struct luge_functions *functions, const char *path)
{
	if (functions->has_moved_code)
		luge_say("warning: " LUGE_BOLT_MESSAGE, path);
	else if (functions->unexpected_sleds)
		luge_say(
			"warning: %u sleds are not what the sled map promises, and would be left alone",
			functions->unexpected_sleds);
}

/* The functions that gcc's flags could give no sleds. */
static void warn_of_passed_over(struct luge_span notes)
{
	struct luge_input input = {(const uint8_t *)notes.text, notes.length, false};
	struct luge_bytes buffer = {.allocator = &luge_libc_allocator};

	while (input.size && !input.failed) {
		char *symbol = luge_xstrdup(luge_input_text(&input));
		char *tab = strrchr(symbol, '\t');

		if (tab) {
			*tab = '\0';
			luge_say("warning: %s has no sleds, since %s",
				 luge_name_of(symbol, LUGE_NAME_FULL, &buffer).text, tab + 1);
		}
		free(symbol);
	}
	luge_bytes_release(&buffer);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	static const char *const variables[] = {"LUGE_ONLY", "LUGE_SKIP", "LUGE_FILTER_FILE", NULL};
	unsigned format = LUGE_FORMAT_TEXT;
	struct luge_symbol_files symbol_files = {0};
	const char *filter_path = NULL;
	const struct luge_flag flags[] = {
		LUGE_FORMAT_FLAG(&format),
		{"symbols", 0, "PATH",
		 "also look for names and sources in this debug file or\nfolder; may be repeated",
		 luge_flag_symbols, &symbol_files},
		{"write-filter", 0, "FILE",
		 "write the selection as a filter file for the agent;\n- is standard output",
		 luge_flag_text, (void *)&filter_path},
		{0},
	};
	struct luge_settings settings;
	struct luge_problem problem;
	struct luge_name_filter filter;
	struct luge_binary binary;
	struct luge_debug_view view;
	struct luge_operands operands = luge_settings_flags_parse(command, argc, argv, flags,
								  variables, &settings, &filter);
	const char *path = operands.items[0];
	size_t selected;

	if (operands.count != 1)
		luge_misuse(command, "name one executable or shared library");
	if (filter_path && format != LUGE_FORMAT_TEXT)
		luge_misuse(command, "--write-filter prints no list; leave out --format");
	if (luge_binary_open(&binary, path, &problem) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "%s", problem.text);
	warn_of_passed_over(binary.file.gcc_notes);
	if (!binary.functions.count)
		luge_fail(LUGE_EXIT_FAILURE, "%s has no XRay sleds; " LUGE_SLED_ADVICE, path);
	luge_debug_view_open(&view, &binary, path, &symbol_files, filter.needs_sources);
	selected = select_functions(&view, &filter);
	if (!filter_path)
		print(&view, selected, format);
	warn_of_sleds(&binary.functions, path);
	warn_of_unmatched(&filter, &view);
	if (filter_path && !selected)
		luge_fail(LUGE_EXIT_FAILURE,
			  "no function is selected, so there is no filter to write");
	if (filter_path)
		luge_list_write_filter(filter_path, &binary, &view,
				       filter.has_only ? LUGE_FILTER_ONLY : LUGE_FILTER_SKIP);
	luge_debug_view_close(&view);
	luge_binary_close(&binary);
	luge_symbol_files_release(&symbol_files);
	luge_name_filter_release(&filter);
	return 0;
}

const struct luge_command luge_list_command = {
	.name = "list",
	.summary = "show the functions of a binary that have sleds",
	.operands = "BINARY",
	.description =
		"Prints the instrumented functions of an executable or shared library, and which of\n"
		"them the filters select. It reads debug files, for src: and for a stripped binary. The\n"
		"agent does not, so --write-filter turns the selection into names that it knows.",
	.run = run,
};
