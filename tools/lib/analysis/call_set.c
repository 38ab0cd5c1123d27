#include "lib/analysis/call_set.h"

#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Calls with no entry share the position of the checkpoint that has them. */
uint64_t luge_call_span_key(const struct luge_call_span *span)
{
	const uint64_t key[] = {(uintptr_t)span->thread, span->first,
				span->entered ? UINT64_MAX
					      : (uint64_t)span->stack << 32 | span->nesting};

	return luge_hash_bytes(0, key, sizeof(key));
}

int luge_call_spans_compare(const struct luge_call_span *a, const struct luge_call_span *b)
{
	if (a->trace != b->trace)
		return COMPARE(a->trace, b->trace);
	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->first, b->first);
}

/* The calls of one stack that are equally nested do not overlap. */
static int by_nesting(const void *left, const void *right)
{
	const struct luge_call_span *a = left, *b = right;

	if (a->stack != b->stack)
		return COMPARE(a->stack, b->stack);
	if (a->nesting != b->nesting)
		return COMPARE(a->nesting, b->nesting);
	return luge_call_spans_compare(a, b) ? luge_call_spans_compare(a, b)
					     : COMPARE(a->last, b->last);
}

int luge_call_set_seal(struct luge_call_set *set)
{
	if (set->spans.count)
		qsort(set->spans.items, set->spans.count, sizeof(*set->spans.items), by_nesting);
	set->indexes.allocator = &luge_libc_allocator;
	for (size_t i = 0; i < set->spans.count; i++) {
		uint32_t *index =
			luge_map_insert(&set->indexes, luge_call_span_key(&set->spans.items[i]));

		if (!index)
			return -ENOMEM;
		*index = (uint32_t)i;
	}
	return 0;
}

void luge_call_set_release(struct luge_call_set *set)
{
	free(set->spans.items);
	luge_map_release(&set->indexes);
	*set = (struct luge_call_set){0};
}

/* A call is open at the start of a run if it began before that position, and ended at or after. */
static int inherited_in_span(const void *left, const void *right)
{
	struct luge_call_span inherited = *(const struct luge_call_span *)left;
	const struct luge_call_span *span = right;
	uint64_t position = inherited.first;
	int order;

	inherited.first = span->first;
	inherited.last = span->last;
	order = by_nesting(&inherited, span);
	if (order)
		return order;
	return position <= span->first ? -1 : position > span->last;
}

const struct luge_call_span *luge_call_set_find(const struct luge_call_set *set,
						const struct luge_call_span *entering,
						bool is_inherited)
{
	const uint32_t *index;

	if (!set->spans.count)
		return NULL;
	if (is_inherited)
		return bsearch(entering, set->spans.items, set->spans.count,
			       sizeof(*set->spans.items), inherited_in_span);
	index = luge_map_find(&set->indexes, luge_call_span_key(entering));
	return index ? &set->spans.items[*index] : NULL;
}
