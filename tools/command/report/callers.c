/* One function's calls, with a row for each function that made them, and their stacks. */

#include "command/report/native_stacks.h"

static const struct luge_table_column columns[] = {LUGE_ROW_COLUMNS("Caller", "Total%")};

struct callers {
	struct luge_visitor visitor;
	struct luge_target target;
	struct luge_flat_profile profile; /* by the caller's index plus one, and 0 for no caller */
	struct luge_native_stacks stacks;
	struct luge_recording *recording;
	const struct luge_tracefile *trace;
};

static void begin_thread(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			 const struct luge_tracefile_thread *thread)
{
	(void)thread;
	LUGE_CONTAINER_OF(visitor, struct callers, visitor)->trace = trace;
}

static void leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	struct callers *callers = LUGE_CONTAINER_OF(visitor, struct callers, visitor);

	if (!luge_target_matches(&callers->target, call->function))
		return;
	luge_flat_profile_add(&callers->profile, parent ? (size_t)parent->function + 1 : 0, call);
	luge_native_stacks_add(&callers->stacks, callers->recording, callers->trace, call);
}

/* A profile's durations are by function, so a caller's row gets only the extremes. */
static void add_sum(struct luge_visitor *visitor, struct luge_call_sum *sum,
		    const struct luge_call_sum *parent)
{
	struct callers *callers = LUGE_CONTAINER_OF(visitor, struct callers, visitor);

	if (luge_target_matches(&callers->target, sum->function) && sum->is_placed)
		luge_flat_profile_add_sum(&callers->profile,
					  parent ? (size_t)parent->function + 1 : 0, sum, false);
}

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
	struct callers callers = {
		.visitor = {.thread_begin = begin_thread, .leave = leave, .sum = add_sum},
		.recording = &report->session.recording,
	};
	struct luge_rows rows;

	luge_target_init(&callers.target, &report->session.recording, report->function);
	luge_flat_profile_init(&callers.profile);
	luge_native_stacks_init(&callers.stacks);
	luge_report_walk(report, &callers.visitor);
	luge_target_require(&callers.target);
	rows = luge_rows_of(&callers.profile);
	luge_flat_profile_release(&callers.profile);
	for (struct luge_row *row = rows.items; row < rows.items + rows.count; row++)
		row->function = row->function ? row->function - 1 : LUGE_NO_FUNCTION;

	add_callers(report, &callers.target, rows, &callers.stacks);
	luge_native_stacks_release(&callers.stacks);
	luge_target_release(&callers.target);
}
