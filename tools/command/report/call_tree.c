/* One row for each distinct path of calls, below that of its caller. */
#include <stdlib.h>
#include <string.h>

#include "command/report/view.h"
#include "lib/analysis/tree.h"
#include "lib/render/terminal.h"

enum {
	INDENT_COLUMNS = 2,
	MAX_INDENT_LEVELS = 32,
	/* A terminal gives at most this part of its width to the indent. */
	INDENT_PERCENT = 25,
};

static const struct luge_table_column columns[] = {
	{"id", NULL, LUGE_CELL_NUMBER},
	{"parent", NULL, LUGE_CELL_NUMBER},
	{"depth", NULL, LUGE_CELL_NUMBER},
	LUGE_NAME_COLUMNS,
	{"calls", "Calls", LUGE_CELL_COUNT},
	{"total_ns", "Total", LUGE_CELL_DURATION},
	{NULL, "Total%", LUGE_CELL_PERCENT},
	{"self_ns", "Self", LUGE_CELL_DURATION},
	LUGE_SPLIT_TITLES(""),
	LUGE_ORIGIN_COLUMNS,
	LUGE_TRACER_COLUMNS,
	{"muted", NULL, LUGE_CELL_FLAG},
	LUGE_TIMING_COLUMN,
	LUGE_WAIT_COLUMNS,
	LUGE_LABEL_COLUMNS,
	{NULL, "Function", LUGE_CELL_NAME},
};

struct view {
	struct luge_report *report;
	struct luge_tree tree;
	size_t indent_levels; /* a deeper row gives its depth as a number */
};

static struct luge_time_split self_of(const struct luge_tree_node *node)
{
	return (struct luge_time_split){node->self_ns, node->self_wait};
}

static uint64_t sorted_figure(const struct luge_report *report, const struct luge_tree_node *node)
{
	switch (report->sort) {
	case LUGE_SORT_CALLS:
		return node->calls;
	case LUGE_SORT_TOTAL:
		return node->total_ns;
	case LUGE_SORT_SELF:
		return luge_report_self_ns(report, self_of(node));
	default:
		return 0;
	}
}

static int by_sort_key(const void *left, const void *right, void *context)
{
	const struct view *view = context;
	const struct luge_report *report = view->report;
	const struct luge_tree_node *a = &view->tree.nodes.items[*(const uint32_t *)left];
	const struct luge_tree_node *b = &view->tree.nodes.items[*(const uint32_t *)right];

	if (sorted_figure(report, a) != sorted_figure(report, b))
		return sorted_figure(report, a) > sorted_figure(report, b) ? -1 : 1;
	return strcmp(luge_report_label(report, a->function),
		      luge_report_label(report, b->function));
}

static struct luge_total total_of(const struct luge_tree_node *node)
{
	return (struct luge_total){node->total_ns, node->tracer_ps, node->is_lower_bound};
}

static void add_row(const struct view *view, uint32_t id, struct luge_table *table)
{
	const struct luge_tree_node *nodes = view->tree.nodes.items;
	const struct luge_tree_node *node = &nodes[id];
	const char *label = luge_report_tagged_label(view->report, node->function, total_of(node));
	const struct luge_sampling_summary *sampling = luge_report_sampling(view->report);
	bool is_sampled = luge_report_is_sampled(view->report, node->function);

	luge_table_number(table, id);
	luge_table_number_if(table, node->parent, node->parent);
	luge_table_number(table, node->depth);
	luge_report_name_cells(view->report, table, node->function);
	luge_table_number(table, node->calls);
	luge_report_total_cell(view->report, table, node->function, total_of(node));
	luge_report_share_cell(table, node->total_ns, nodes[LUGE_TREE_ROOT].total_ns);
	luge_sampling_sum_cell(sampling, table, true,
			       luge_report_self_ns(view->report, self_of(node)));
	luge_time_split_cells(&view->report->session, table, self_of(node));
	luge_report_origin_cells(view->report, table, node->function);
	luge_report_tracer_cells(view->report, table, total_of(node));
	luge_table_number(table, luge_report_is_partial(view->report, node->function));
	luge_table_shared_text(table, luge_timing_name(is_sampled));
	luge_report_wait_cells(view->report, table, self_of(node), total_of(node));
	luge_report_label_cells(view->report, table, node->function);
	if (node->depth > view->indent_levels)
		luge_table_printf(table, "[depth %u] %s", node->depth, label);
	else
		luge_table_shared_text(table, label);
	luge_table_indent(table, INDENT_COLUMNS * LUGE_MIN(node->depth, view->indent_levels));
}

/* The cursor is the node of the latest row. */
static bool next_row(void *context, size_t *cursor, struct luge_table *table)
{
	const struct view *view = context;

	*cursor = luge_tree_next(&view->tree, (uint32_t)*cursor);
	if (*cursor == LUGE_TREE_ROOT)
		return false;
	add_row(view, (uint32_t)*cursor, table);
	return true;
}

static void add_tree(struct luge_report *report, struct view *view)
{
	size_t room = luge_terminal_columns() / INDENT_COLUMNS / (100 / INDENT_PERCENT);
	struct luge_table table = LUGE_TABLE_OF(columns);
	struct luge_tree *tree = &view->tree;
	size_t left_out = tree->nodes.count - 1;

	view->indent_levels = LUGE_MIN(room, MAX_INDENT_LEVELS);
	for (size_t id = LUGE_TREE_ROOT + 1; id < tree->nodes.count; id++)
		luge_report_note_self(report, self_of(&tree->nodes.items[id]));
	if (report->limit < left_out)
		luge_check_memory(luge_tree_keep_heaviest(tree, report->limit));
	luge_check_memory(luge_tree_sort(tree, by_sort_key, view));
	for (uint32_t id = LUGE_TREE_ROOT; (id = luge_tree_next(tree, id)); left_out--)
		luge_report_note_shown(report, tree->nodes.items[id].function,
				       total_of(&tree->nodes.items[id]));
	table.next_rows = next_row;
	table.context = view;
	luge_report_add_fields(report);
	luge_report_add_table(report, "nodes", table);
	luge_report_add_closing(report, left_out);
}

static void release_view(void *object)
{
	struct view *view = object;

	luge_tree_release(&view->tree);
	free(view);
}

void luge_report_tree(struct luge_report *report)
{
	struct view *view = luge_xcalloc(1, sizeof(*view));

	view->report = report;
	luge_document_own(&report->document, view, release_view);
	luge_report_check_read(report,
			       luge_tree_read(&view->tree, &report->session.reading, false));
	luge_report_note_distortion(
		report, luge_distortion_of_tree(&view->tree, report->session.selection.time));
	add_tree(report, view);
}
