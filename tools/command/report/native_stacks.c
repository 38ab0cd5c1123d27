#include "command/report/native_stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/recording/places.h"
#include "lib/util/human.h"

#define FRAME_INDENT "    "

struct order {
	const struct luge_native_stacks *stacks;
	unsigned key; /* enum luge_sort_key */
};

struct gathering {
	struct luge_analysis analysis;
	struct luge_native_stacks *stacks;
	const struct luge_recording *recording;
	const struct luge_tracefile *trace;
};

void luge_native_stacks_release(struct luge_native_stacks *stacks)
{
	for (size_t i = 0; i < stacks->stacks.count; i++) {
		for (size_t f = 0; f < stacks->stacks.items[i].count; f++)
			free(stacks->stacks.items[i].frames[f].place);
		free(stacks->stacks.items[i].frames);
	}
	free(stacks->stacks.items);
	luge_map_release(&stacks->numbers);
	luge_flat_profile_release(&stacks->profile);
}

static struct luge_native_stack stack_of(const struct luge_place *places, size_t count)
{
	struct luge_native_stack stack = {luge_xcalloc(count, sizeof(*stack.frames)), count};
	char text[LUGE_PLACE_BYTES];

	for (size_t i = 0; i < count; i++)
		stack.frames[i] = (struct luge_native_frame){
			.place = luge_xstrdup(luge_place_text(&places[i], text)),
			.symbol = places[i].symbol,
			.path = places[i].path,
			.address = places[i].address,
		};
	return stack;
}

/* `waited` is NULL unless the call did. */
static int add_call(const struct gathering *gathering, const struct luge_capture *capture,
		    const struct luge_item *waited, const struct luge_item *item)
{
	struct luge_native_stacks *stacks = gathering->stacks;
	size_t count = capture->caller_count;
	struct luge_place places[LUGE_CALLERS_MAX];
	uint64_t hash = 0;
	uint32_t *number;

	if (!count)
		return 0;
	/* By build and link-time address, which do not differ from one run to the next. */
	for (size_t i = 0; i < count; i++) {
		places[i] =
			luge_place_find(gathering->recording, gathering->trace, capture->callers[i],
					item->at_ns - item->leave.duration_ns);
		hash = luge_hash_bytes(hash, &places[i].address, sizeof(places[i].address));
		if (places[i].object)
			hash = luge_hash_bytes(hash, &places[i].object->build_key,
					       sizeof(places[i].object->build_key));
	}
	number = luge_check_alloc(luge_map_insert(&stacks->numbers, hash));
	if (!*number) {
		*LUGE_PUSH(&stacks->stacks) = stack_of(places, count);
		*number = (uint32_t)stacks->stacks.count;
	}
	if (waited && luge_flat_profile_add_to(&stacks->profile, *number - 1, waited) < 0)
		return -ENOMEM;
	return luge_flat_profile_add_to(&stacks->profile, *number - 1, item);
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct gathering *gathering = LUGE_CONTAINER_OF(analysis, struct gathering, analysis);
	int error = 0;

	for (size_t i = 0; i < batch.count && !error; i++) {
		const struct luge_item *item = &batch.items[i];

		if (luge_item_turns_to_thread(item))
			gathering->trace = item->trace;
		else if (item->kind == LUGE_ITEM_CAPTURE)
			error = add_call(gathering, item->capture,
					 i && item[-1].kind == LUGE_ITEM_WAITED ? item - 1 : NULL,
					 item + 1);
	}
	return error;
}

void luge_native_stacks_read(struct luge_native_stacks *stacks, struct luge_reading *reading,
			     struct luge_name_filter *wanted)
{
	static const struct luge_analysis_ops ops = {.add = add};
	struct luge_query query = {
		.wanted = wanted, .scope = LUGE_SCOPE_WANTED, .has_details = true};
	struct gathering gathering = {{&ops}, stacks, reading->recording, NULL};
	bool has_backtraces = false;

	*stacks = (struct luge_native_stacks){.numbers.allocator = &luge_libc_allocator};
	for (size_t i = 0; i < reading->recording->traces.count; i++)
		has_backtraces |= reading->recording->traces.items[i].objects != NULL;
	if (has_backtraces)
		luge_reading_check(reading, luge_read(reading, &query, NULL, &gathering.analysis));
}

static int by_sort_key(const void *left, const void *right, void *context)
{
	const struct order *order = context;
	const struct luge_row *a = left, *b = right;
	const struct luge_native_stack *first = &order->stacks->stacks.items[a->function];
	const struct luge_native_stack *second = &order->stacks->stacks.items[b->function];

	if (order->key != LUGE_SORT_NAME && a->figures[order->key] != b->figures[order->key])
		return a->figures[order->key] > b->figures[order->key] ? -1 : 1;
	for (size_t i = 0; i < first->count && i < second->count; i++) {
		int difference = strcmp(first->frames[i].place, second->frames[i].place);

		if (difference)
			return difference;
	}
	return a->function < b->function ? -1 : a->function > b->function;
}

/* A row's function is the index of its stack. */
static struct luge_rows select_rows(const struct luge_native_stacks *stacks,
				    const struct luge_report *report)
{
	struct luge_rows rows = luge_rows_of(&stacks->profile, report);

	qsort_r(rows.items, rows.count, sizeof(*rows.items), by_sort_key,
		&(struct order){stacks, report->sort});
	rows.count = (size_t)LUGE_MIN(rows.count, report->limit);
	return rows;
}

static const char *mark_of(const struct luge_report *report, bool is_sampled, uint64_t ns)
{
	return is_sampled && luge_sampling_is_rough(luge_report_sampling(report), ns)
		       ? LUGE_ROUGH_MARK
		       : "";
}

static void add_figures(struct luge_report *report, const struct luge_row *row,
			uint64_t all_total_ns)
{
	struct luge_document *document = &report->document;
	uint64_t calls = row->figures[LUGE_SORT_CALLS], total_ns = row->figures[LUGE_SORT_TOTAL];

	luge_document_number(document, "calls", calls);
	luge_document_number(document, "total_ns", total_ns);
	luge_document_number(document, "self_ns", row->figures[LUGE_SORT_SELF]);
	luge_document_text(document, "timing", luge_timing_name(report->is_subject_sampled));
	luge_time_split_add_fields(&report->session, document, row->self);
	luge_document_flag(document, "lower_bound", row->is_lower_bound);
	luge_document_gap(document);
	luge_document_heading(document, LUGE_STYLE_BOLD, "%s call%s, %s%s%s total",
			      luge_human_count(calls).text, luge_plural(calls),
			      row->is_lower_bound ? LUGE_LOWER_BOUND_MARK : "",
			      mark_of(report, report->is_subject_sampled, total_ns),
			      luge_human_duration(total_ns).text);
	if (all_total_ns)
		luge_document_append(document, " (%.1f%%)",
				     100 * (double)total_ns / (double)all_total_ns);
	luge_document_append(document, ", %s%s self",
			     mark_of(report, true, row->figures[LUGE_SORT_SELF]),
			     luge_human_duration(row->figures[LUGE_SORT_SELF]).text);
}

static void add_frames(struct luge_document *document, const struct luge_native_stack *stack)
{
	static const struct luge_table_column columns[] = {
		{"place", NULL, LUGE_CELL_TEXT},
		{"symbol", NULL, LUGE_CELL_TEXT},
		{"path", NULL, LUGE_CELL_TEXT},
		{"address", NULL, LUGE_CELL_TEXT},
	};
	struct luge_table table = LUGE_TABLE_OF(columns);

	for (size_t i = 0; i < stack->count; i++) {
		const struct luge_native_frame *frame = &stack->frames[i];

		luge_table_text(&table, frame->place);
		luge_table_shared_text(&table, frame->symbol);
		luge_table_shared_text(&table, frame->path);
		luge_table_printf(&table, "0x%" PRIx64, frame->address);
		luge_document_paragraph(document, FRAME_INDENT);
		luge_document_append_name(document, frame->place, strlen(FRAME_INDENT), 1);
	}
	if (stack->count == LUGE_CALLERS_MAX)
		luge_document_paragraph(document, FRAME_INDENT "(no more are recorded)");
	luge_document_table(document, "frames", table, LUGE_IN_JSON);
}

size_t luge_native_stacks_show(const struct luge_native_stacks *stacks, struct luge_report *report)
{
	struct luge_document *document = &report->document;
	struct luge_rows rows = select_rows(stacks, report);

	luge_document_gap(document);
	luge_document_heading(document, LUGE_STYLE_PLAIN,
			      "By native stack, innermost caller first");
	luge_document_array(document, "stacks");
	for (const struct luge_row *row = rows.items; row < rows.items + rows.count; row++) {
		luge_document_object(document, NULL);
		add_figures(report, row, rows.profile[LUGE_SORT_TOTAL]);
		add_frames(document, &stacks->stacks.items[row->function]);
		luge_document_end(document);
	}
	luge_document_end(document);
	free(rows.items);
	return stacks->stacks.count - rows.count;
}
