/* One row for each function, over the whole recording or in each thread. */
#include <stdio.h>
#include <stdlib.h>

#include "command/report/rows.h"
#include "lib/render/terminal.h"
#include "lib/util/escape.h"

static const struct luge_table_column function_columns[] = {LUGE_ROW_COLUMNS("Function", "Self%")};

static const struct luge_table_column count_columns[] = {LUGE_ROW_COLUMNS("Function", "Calls%")};

static const struct luge_table_column thread_columns[] = {
	{"host", NULL, LUGE_CELL_TEXT},        {"pid", NULL, LUGE_CELL_NUMBER},
	{"tid", NULL, LUGE_CELL_NUMBER},       {"thread", NULL, LUGE_CELL_TEXT},
	LUGE_ROW_COLUMNS("Function", "Self%"),
};

void luge_report_functions(struct luge_report *report)
{
	bool has_times = luge_session_has_times(&report->session);
	struct luge_table table =
		has_times ? LUGE_TABLE_OF(function_columns) : LUGE_TABLE_OF(count_columns);
	struct luge_rows rows = luge_rows_by_function(report);

	if (!has_times)
		luge_table_hide_durations(&table);
	luge_rows_print(&rows, has_times ? LUGE_SORT_SELF : LUGE_SORT_CALLS, report, &table,
			"functions");
}

struct section {
	const struct luge_tracefile *trace;
	const struct luge_tracefile_thread *thread;
	struct luge_flat_profile waiting; /* its figures, while the walk is on another thread */
	struct luge_rows rows;
};

/*
 * Only the threads being walked have histograms. Those that have ended have been reduced to rows.
 */
struct sections {
	struct luge_flat_profile profile;
	LUGE_ARRAY(struct section) threads;
	size_t current;
	struct luge_map indexes; /* in `threads`, by address */
};

static struct sections *sections_of(struct luge_visitor *visitor)
{
	return LUGE_CONTAINER_OF(visitor, struct sections, profile.visitor);
}

static void turn_to(struct sections *sections, size_t index)
{
	struct section *threads = sections->threads.items;

	threads[sections->current].waiting.functions = sections->profile.functions;
	sections->profile.functions = threads[index].waiting.functions;
	sections->current = index;
}

static void begin_section(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			  const struct luge_tracefile_thread *thread)
{
	struct sections *sections = sections_of(visitor);
	uint32_t *index = luge_check_alloc(luge_map_insert(&sections->indexes, (uintptr_t)thread));

	*index = (uint32_t)sections->threads.count;
	*LUGE_PUSH(&sections->threads) = (struct section){.trace = trace, .thread = thread};
	turn_to(sections, *index);
}

static void resume_section(struct luge_visitor *visitor, const struct luge_tracefile_thread *thread)
{
	struct sections *sections = sections_of(visitor);

	turn_to(sections, *luge_map_find(&sections->indexes, (uintptr_t)thread));
}

static void end_section(struct luge_visitor *visitor)
{
	struct sections *sections = sections_of(visitor);

	sections->threads.items[sections->current].rows = luge_rows_of(&sections->profile);
	luge_flat_profile_release(&sections->profile);
}

static void add_section(struct luge_report *report, struct luge_table *table,
			const struct section *section)
{
	for (size_t i = 0; i < section->rows.count; i++) {
		luge_table_text(table, section->trace->host);
		luge_table_number(table, section->trace->process.pid);
		luge_table_number(table, section->thread->tid);
		luge_table_text(table, section->thread->name);
		luge_rows_add_cells(&section->rows, i, LUGE_SORT_SELF, report, table);
	}
}

static void print_heading(const struct section *section)
{
	printf("%sThread %u (", luge_style(LUGE_STYLE_YELLOW), section->thread->tid);
	luge_put_visible(stdout, section->thread->name);
	printf(") of process %u on ", section->trace->process.pid);
	luge_put_visible(stdout, section->trace->host);
	puts(luge_style(LUGE_STYLE_PLAIN));
}

void luge_report_threads(struct luge_report *report)
{
	struct luge_table table = LUGE_TABLE_OF(thread_columns);
	struct sections sections = {.indexes.allocator = &luge_libc_allocator};
	const char *separator = "";
	size_t left_out = 0;

	luge_flat_profile_init(&sections.profile);
	sections.profile.visitor.thread_begin = begin_section;
	sections.profile.visitor.thread_resume = resume_section;
	sections.profile.visitor.thread_end = end_section;
	luge_report_walk(report, &sections.profile.visitor);
	for (size_t i = 0; i < sections.threads.count; i++) {
		struct section *section = &sections.threads.items[i];

		left_out += luge_rows_select(&section->rows, report);
		add_section(report, &table, section);
		if (report->format == LUGE_FORMAT_TEXT && section->rows.count) {
			fputs(separator, stdout);
			separator = "\n";
			print_heading(section);
			luge_report_print_text(report, &table);
			luge_table_release(&table);
		}
		free(section->rows.items);
	}
	if (report->format == LUGE_FORMAT_TEXT)
		luge_report_print_closing(report, left_out);
	else
		luge_report_print(report, &table, "functions", left_out);
	luge_table_release(&table);
	free(sections.threads.items);
	luge_map_release(&sections.indexes);
}
