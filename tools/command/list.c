#include <stdio.h>

#include "command/session.h"
#include "command/settings_flags.h"
#include "format/names.h"
#include "lib/launch/binary.h"
#include "lib/util/human.h"
#include "options/demangle.h"

static const struct luge_table_column columns[] = {
	{"name", "Function", LUGE_CELL_NAME},
	{"symbol", NULL, LUGE_CELL_TEXT},
	{"address", "Address", LUGE_CELL_TEXT},
	{"selected", "Selected", LUGE_CELL_FLAG},
};

/* Returns how many functions are selected. */
static size_t fill(struct luge_table *table, const struct luge_functions *functions,
		   const char *path)
{
	struct luge_bytes demangled = {.allocator = &luge_libc_allocator};
	size_t selected = 0;

	for (size_t i = 0; i < functions->count; i++) {
		const struct luge_function *function = &functions->functions[i];
		bool is_selected = function->flags & LUGE_FUNCTION_SELECTED;
		const char *name = function->symbol;
		struct luge_stand_in stand_in;

		if (!name)
			name = luge_stand_in_name(&stand_in, path, function->address);
		else if (luge_demangle(name, LUGE_DEMANGLE_SIGNATURE, &demangled))
			name = (const char *)demangled.data;
		luge_table_text(table, name);
		luge_table_text(table, function->symbol);
		luge_table_printf(table, "0x%llx", (unsigned long long)function->address);
		luge_table_number(table, is_selected);
		selected += is_selected;
	}
	luge_bytes_release(&demangled);
	return selected;
}

static void print(const struct luge_functions *functions, const char *path, unsigned format)
{
	struct luge_table table = LUGE_TABLE_OF(columns);
	size_t selected = fill(&table, functions, path);
	struct luge_document document = {0};

	luge_document_table(&document, "functions", table, LUGE_IN_ALL);
	luge_document_gap(&document);
	luge_document_paragraph(&document, "%s function%s with sleds, %s selected.",
				luge_human_count(functions->count).text,
				luge_plural(functions->count), luge_human_count(selected).text);
	luge_render(&document, format, stdout);
	luge_document_release(&document);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	static const char *const variables[] = {"LUGE_ONLY", "LUGE_SKIP", "LUGE_FILTER_FILE", NULL};
	unsigned format = LUGE_FORMAT_TEXT;
	const struct luge_flag flags[] = {LUGE_FORMAT_FLAG(&format), {0}};
	struct luge_settings settings;
	struct luge_problem problem;
	struct luge_name_filter filter;
	struct luge_binary binary;
	struct luge_operands operands = luge_settings_flags_parse(command, argc, argv, flags,
								  variables, &settings, &filter);
	const char *path = operands.items[0];

	if (operands.count != 1)
		luge_misuse(command, "name one executable or shared library");
	if (luge_binary_open(&binary, path, &problem) < 0)
		luge_fail(LUGE_EXIT_FAILURE, "%s", problem.text);
	if (!binary.functions.count)
		luge_fail(LUGE_EXIT_FAILURE, "%s has no XRay sleds; " LUGE_SLED_ADVICE, path);
	luge_functions_select(&binary.functions, &filter, path);
	print(&binary.functions, path, format);
	if (binary.functions.has_moved_code)
		luge_say("warning: " LUGE_BOLT_MESSAGE, path);
	else if (binary.functions.unexpected_sleds)
		luge_say(
			"warning: %u sleds are not what the sled map promises, and would be left alone",
			binary.functions.unexpected_sleds);
	for (size_t i = 0; i < filter.count; i++) {
		if (!filter.patterns[i].matched)
			luge_say("warning: the pattern '%s' matched no function",
				 filter.patterns[i].text);
	}
	luge_binary_close(&binary);
	luge_name_filter_release(&filter);
	return 0;
}

const struct luge_command luge_list_command = {
	.name = "list",
	.summary = "show the functions of a binary that have sleds",
	.operands = "BINARY",
	.description =
		"Prints the instrumented functions of an executable or shared library, and which of\n"
		"them the filters select.",
	.run = run,
};
