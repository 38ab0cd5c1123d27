#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/profile.h"
#include "cli/reading.h"
#include "ui/human.h"

struct row {
	const struct luge_named_function *function;
	const struct luge_figures *figures;
};

static const struct luge_table_column columns[] = {
	{"name", "Function", LUGE_CELL_NAME},    {"module", NULL, LUGE_CELL_TEXT},
	{"calls", "Calls", LUGE_CELL_COUNT},     {"total_ns", "Total", LUGE_CELL_DURATION},
	{"self_ns", "Self", LUGE_CELL_DURATION}, {"min_ns", "Min", LUGE_CELL_DURATION},
	{"p50_ns", "p50", LUGE_CELL_DURATION},   {"p90_ns", "p90", LUGE_CELL_DURATION},
	{"p99_ns", "p99", LUGE_CELL_DURATION},   {"max_ns", "Max", LUGE_CELL_DURATION},
	{"muted", NULL, LUGE_CELL_FLAG},
};

static int by_self_time(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->figures->self_ns != b->figures->self_ns)
		return a->figures->self_ns > b->figures->self_ns ? -1 : 1;
	return strcmp(a->function->name, b->function->name);
}

static void add_row(struct luge_table *table, const struct row *row)
{
	const struct luge_histogram *durations = &row->figures->durations;
	static const unsigned percents[] = {50, 90, 99};

	luge_table_text(table, row->function->name);
	luge_table_text(table, row->function->module);
	luge_table_number(table, row->figures->calls);
	luge_table_number(table, row->figures->total_ns);
	luge_table_number(table, row->figures->self_ns);
	if (durations->count) {
		luge_table_number(table, durations->min);
		for (size_t i = 0; i < LUGE_COUNT_OF(percents); i++)
			luge_table_number(table, luge_histogram_percentile(durations, percents[i]));
		luge_table_number(table, durations->max);
	} else {
		for (size_t i = 0; i < LUGE_COUNT_OF(percents) + 2; i++)
			luge_table_absent(table);
	}
	luge_table_number(table, false);
}

static void fill(struct luge_table *table, const struct luge_recording *recording,
		 const struct luge_profile *profile)
{
	struct row *rows = luge_new(profile->functions.count, sizeof(*rows));
	size_t count = 0;

	for (size_t i = 0; i < profile->functions.count; i++) {
		if (profile->functions.items[i].seen)
			rows[count++] = (struct row){&recording->functions.items[i],
						     &profile->functions.items[i]};
	}
	qsort(rows, count, sizeof(*rows), by_self_time);
	for (size_t i = 0; i < count; i++)
		add_row(table, &rows[i]);
	free(rows);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_table table = LUGE_TABLE_OF(columns);
	unsigned format = LUGE_FORMAT_TEXT;
	const struct luge_flag flags[] = {LUGE_FORMAT_FLAG(&format), {0}};
	struct luge_reading reading;
	struct luge_profile profile;
	struct luge_json json;

	luge_reading_load(&reading, luge_reading_parse(&reading, command, argc, argv, flags));
	luge_profile_init(&profile);
	luge_reading_walk(&reading, &profile.visitor);
	fill(&table, &reading.recording, &profile);
	if (format == LUGE_FORMAT_JSON) {
		luge_reading_open_json(&reading, &json);
		luge_table_print_json(&table, &json, "functions");
		luge_json_close(&json, '}');
	} else if (format == LUGE_FORMAT_CSV) {
		luge_table_print_csv(&table);
	} else {
		luge_table_print_text(&table);
		printf("\n%s call%s. The times leave out %s that the agent paused threads for.\n",
		       luge_human_count(reading.totals.calls).text,
		       luge_plural(reading.totals.calls),
		       luge_human_duration(reading.totals.paused_ns).text);
	}
	luge_table_release(&table);
	luge_profile_release(&profile);
	luge_reading_finish(&reading);
	return 0;
}

const struct luge_command luge_report_command = {
	.name = "report",
	.summary = "show where the time went, by function",
	.operands = "[TRACE...]",
	.description =
		"Prints each function's calls, total and self time, and percentiles.\n" LUGE_TRACE_HELP,
	.run = run,
};
