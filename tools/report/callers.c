/* One function's calls, with a row for each function that made them. */
#include "report/rows.h"

static const struct luge_table_column columns[] = {LUGE_ROW_COLUMNS("Caller", "Total%")};

struct callers {
	struct luge_visitor visitor;
	struct luge_target target;
	struct luge_profile profile; /* by the caller's index plus one, and 0 for no caller */
};

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct callers *callers = LUGE_CONTAINER_OF(visitor, struct callers, visitor);

	if (luge_target_matches(&callers->target, call->function))
		luge_profile_add(&callers->profile, parent ? (size_t)parent->function + 1 : 0,
				 call);
}

/* A profile's durations are by function, so a caller's row gets only the extremes. */
static void add_sum(struct luge_visitor *visitor, struct luge_call_sum *sum,
		    const struct luge_call_sum *parent)
{
	struct callers *callers = LUGE_CONTAINER_OF(visitor, struct callers, visitor);

	if (luge_target_matches(&callers->target, sum->function) && sum->is_placed)
		luge_profile_add_sum(&callers->profile, parent ? (size_t)parent->function + 1 : 0,
				     sum, false);
}

void luge_report_callers(struct luge_report *report)
{
	struct luge_table table = LUGE_TABLE_OF(columns);
	struct callers callers = {.visitor = {.leave = leave, .sum = add_sum}};
	struct luge_rows rows;

	luge_target_init(&callers.target, &report->reading.recording, report->function);
	luge_profile_init(&callers.profile);
	luge_report_walk(report, &callers.visitor);
	luge_target_require(&callers.target);
	rows = luge_rows_of(&callers.profile);
	luge_profile_release(&callers.profile);
	for (struct luge_row *row = rows.items; row < rows.items + rows.count; row++)
		row->function = row->function ? row->function - 1 : LUGE_NO_FUNCTION;

	luge_report_print_subject(report, &callers.target, "Calls");
	luge_rows_print(&rows, LUGE_SORT_TOTAL, report, &table, "callers");
	luge_target_release(&callers.target);
}
