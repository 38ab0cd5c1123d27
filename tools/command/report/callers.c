/* One function's calls, with a row for each function that made them, and their stacks. */

#include "command/report/native_stacks.h"

static const struct luge_table_column columns[] = {LUGE_ROW_COLUMNS("Caller", "Total%")};

static void add_callers(struct luge_report *report, struct luge_target *target,
			struct luge_rows rows, const struct luge_native_stacks *stacks)
{
	size_t left_out;

	luge_report_add_subject(report, target, "Calls");
	luge_report_add_fields(report);
	left_out = luge_rows_add_table(rows, LUGE_SORT_TOTAL, report, LUGE_TABLE_OF(columns),
				       "callers");
	if (stacks->stacks.count)
		left_out += luge_native_stacks_show(stacks, report);
	luge_report_add_closing(report, left_out);
}

void luge_report_callers(struct luge_report *report)
{
	struct luge_flat_profile profile = {.grouping = LUGE_GROUP_BY_CALLER};
	struct luge_native_stacks stacks;
	struct luge_target target;
	struct luge_rows rows;

	luge_report_read_subject(report, &target, &profile);
	rows = luge_rows_of(&profile, report);
	luge_flat_profile_release(&profile);
	for (struct luge_row *row = rows.items; row < rows.items + rows.count; row++)
		row->function = row->function ? row->function - 1 : LUGE_NO_FUNCTION;
	luge_native_stacks_read(&stacks, &report->session.reading, &target.filter);

	add_callers(report, &target, rows, &stacks);
	luge_native_stacks_release(&stacks);
	luge_target_release(&target);
}
