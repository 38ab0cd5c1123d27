#include "command/report/native_stacks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/recording/places.h"
#include "lib/render/terminal.h"
#include "lib/util/human.h"

#define FRAME_INDENT "    "

struct order {
	const struct luge_native_stacks *stacks;
	unsigned key; /* enum luge_sort_key */
};

void luge_native_stacks_init(struct luge_native_stacks *stacks)
{
	*stacks = (struct luge_native_stacks){.numbers.allocator = &luge_libc_allocator};
	luge_flat_profile_init(&stacks->profile);
}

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

void luge_native_stacks_add(struct luge_native_stacks *stacks, struct luge_recording *recording,
			    const struct luge_tracefile *trace, const struct luge_call *call)
{
	size_t count = call->capture ? call->capture->caller_count : 0;
	struct luge_place places[LUGE_CALLERS_MAX];
	uint64_t hash = 0;
	uint32_t *number;

	if (!count)
		return;
	/* By build and link-time address, which do not differ from one run to the next. */
	for (size_t i = 0; i < count; i++) {
		places[i] = luge_place_find(recording, trace, call->capture->callers[i],
					    call->start_ns);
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
	luge_flat_profile_add(&stacks->profile, *number - 1, call);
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
	struct luge_rows rows = luge_rows_of(&stacks->profile);

	qsort_r(rows.items, rows.count, sizeof(*rows.items), by_sort_key,
		&(struct order){stacks, report->sort});
	rows.count = (size_t)LUGE_MIN(rows.count, report->limit);
	return rows;
}

static void print_heading(const struct luge_row *row, uint64_t all_total_ns)
{
	uint64_t calls = row->figures[LUGE_SORT_CALLS], total_ns = row->figures[LUGE_SORT_TOTAL];

	printf("\n%s%s call%s, %s total", luge_style(LUGE_STYLE_BOLD), luge_human_count(calls).text,
	       luge_plural(calls), luge_human_duration(total_ns).text);
	if (all_total_ns)
		printf(" (%.1f%%)", 100 * (double)total_ns / (double)all_total_ns);
	printf(", %s self%s\n", luge_human_duration(row->figures[LUGE_SORT_SELF]).text,
	       luge_style(LUGE_STYLE_PLAIN));
}

size_t luge_native_stacks_print_text(const struct luge_native_stacks *stacks,
				     const struct luge_report *report)
{
	struct luge_rows rows = select_rows(stacks, report);

	puts("\nBy native stack, innermost caller first");
	for (const struct luge_row *row = rows.items; row < rows.items + rows.count; row++) {
		const struct luge_native_stack *stack = &stacks->stacks.items[row->function];

		print_heading(row, rows.profile[LUGE_SORT_TOTAL]);
		for (size_t i = 0; i < stack->count; i++) {
			char *place = luge_fit_name(stack->frames[i].place,
						    luge_terminal_columns() - strlen(FRAME_INDENT));

			printf(FRAME_INDENT "%s\n", place);
			free(place);
		}
		if (stack->count == LUGE_CALLERS_MAX)
			puts(FRAME_INDENT "(no more are recorded)");
	}
	free(rows.items);
	return stacks->stacks.count - rows.count;
}

static void print_frames(const struct luge_native_stack *stack, struct luge_json *json)
{
	luge_json_open(json, "frames", '[');
	for (size_t i = 0; i < stack->count; i++) {
		const struct luge_native_frame *frame = &stack->frames[i];
		char *address = luge_xasprintf("0x%" PRIx64, frame->address);

		luge_json_open(json, NULL, '{');
		luge_json_text(json, "place", frame->place);
		luge_json_text(json, "symbol", frame->symbol);
		luge_json_text(json, "path", frame->path);
		luge_json_text(json, "address", address);
		luge_json_close(json, '}');
		free(address);
	}
	luge_json_close(json, ']');
}

void luge_native_stacks_print_json(const struct luge_native_stacks *stacks,
				   const struct luge_report *report, struct luge_json *json)
{
	struct luge_rows rows = select_rows(stacks, report);

	luge_json_open(json, "stacks", '[');
	for (const struct luge_row *row = rows.items; row < rows.items + rows.count; row++) {
		luge_json_open(json, NULL, '{');
		luge_json_number(json, "calls", row->figures[LUGE_SORT_CALLS]);
		luge_json_number(json, "total_ns", row->figures[LUGE_SORT_TOTAL]);
		luge_json_number(json, "self_ns", row->figures[LUGE_SORT_SELF]);
		print_frames(&stacks->stacks.items[row->function], json);
		luge_json_close(json, '}');
	}
	luge_json_close(json, ']');
	free(rows.items);
}
