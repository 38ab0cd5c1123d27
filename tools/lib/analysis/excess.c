#include "lib/analysis/excess.h"

#include <stdlib.h>

#include "lib/util/alloc.h"

/* A cause that is yet to be listed, with the nodes that its own parts come from. */
struct part {
	struct luge_cause cause;
	uint32_t node;
	uint32_t typical_node;
};

struct comparison {
	const struct luge_tree *slow;
	const struct luge_tree *typical;
	double typical_weight; /* turns the sums of the typical calls into means */
	double excess_ns;
	LUGE_ARRAY(struct part) pending; /* the last is listed next */
};

/* The root stands for a callee that typical calls do not have. */
static const struct luge_tree_node *usual_node(const struct comparison *comparison, uint32_t node)
{
	static const struct luge_tree_node none;

	return node ? &comparison->typical->nodes.items[node] : &none;
}

/* Returns false if it is too small to list. */
static bool offer(struct comparison *comparison, struct part part)
{
	part.cause.percent =
		100 * ((double)part.cause.time_ns - part.cause.typical_ns) / comparison->excess_ns;
	if (part.cause.percent < LUGE_CAUSE_MIN_PERCENT)
		return false;
	*LUGE_PUSH(&comparison->pending) = part;
	return true;
}

static struct part compare_nodes(const struct comparison *comparison, uint32_t node,
				 uint32_t typical_node, uint32_t depth)
{
	const struct luge_tree_node *here = &comparison->slow->nodes.items[node];
	const struct luge_tree_node *usual = usual_node(comparison, typical_node);
	struct luge_cause cause = {
		.kind = LUGE_CAUSE_CALLEE,
		.function = here->function,
		.depth = depth,
		.calls = here->calls,
		.time_ns = here->total_ns,
		.typical_calls = (double)usual->calls * comparison->typical_weight,
		.typical_ns = (double)usual->total_ns * comparison->typical_weight,
	};

	return (struct part){cause, node, typical_node};
}

static int by_share(const void *left, const void *right)
{
	const struct luge_cause *a = &((const struct part *)left)->cause;
	const struct luge_cause *b = &((const struct part *)right)->cause;

	if (a->percent != b->percent)
		return a->percent < b->percent ? -1 : 1;
	return (a->function < b->function) - (a->function > b->function);
}

static void offer_parts(struct comparison *comparison, uint32_t node, uint32_t typical_node,
			uint32_t depth)
{
	const struct luge_tree_node *nodes = comparison->slow->nodes.items;
	struct part self = compare_nodes(comparison, node, typical_node, depth);
	struct luge_cause others = {
		.kind = LUGE_CAUSE_OTHERS, .function = nodes[node].function, .depth = depth};
	size_t first = comparison->pending.count;

	self.cause.kind = LUGE_CAUSE_SELF;
	self.cause.time_ns = nodes[node].self_ns;
	self.cause.typical_ns =
		(double)usual_node(comparison, typical_node)->self_ns * comparison->typical_weight;
	offer(comparison, self);
	for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling) {
		uint32_t usual = typical_node ? luge_tree_find(comparison->typical, typical_node,
							       nodes[child].function)
					      : LUGE_TREE_ROOT;
		struct part callee = compare_nodes(comparison, child, usual, depth);

		if (offer(comparison, callee))
			continue;
		others.calls += callee.cause.calls;
		others.time_ns += callee.cause.time_ns;
		others.typical_calls += callee.cause.typical_calls;
		others.typical_ns += callee.cause.typical_ns;
	}
	offer(comparison, (struct part){.cause = others});
	if (comparison->pending.count > first)
		qsort(comparison->pending.items + first, comparison->pending.count - first,
		      sizeof(struct part), by_share);
}

/* The node of the calls that were broken down; the root if there are none. */
static uint32_t top_of(const struct luge_tree *breakdown)
{
	return breakdown && breakdown->nodes.count ? breakdown->nodes.items->first_child
						   : LUGE_TREE_ROOT;
}

luge_causes luge_explain_excess(const struct luge_tree *breakdown,
				const struct luge_typical *typical)
{
	const struct luge_tree_node *nodes = breakdown->nodes.items;
	uint32_t top = top_of(breakdown);
	struct comparison comparison = {
		.slow = breakdown,
		.typical = typical->breakdown ? &typical->breakdown->tree : NULL,
		.typical_weight = typical->calls ? 1 / (double)typical->calls : 0,
		.excess_ns = top ? (double)nodes[top].total_ns - (double)typical->duration_ns : 0,
	};
	luge_causes causes = {0};

	if (comparison.excess_ns > 0)
		offer_parts(&comparison, top, top_of(comparison.typical), 0);
	while (comparison.pending.count) {
		struct part part = comparison.pending.items[--comparison.pending.count];

		*LUGE_PUSH(&causes) = part.cause;
		/* A leaf's only part would be its self time, which says the same again. */
		if (part.cause.kind == LUGE_CAUSE_CALLEE && nodes[part.node].first_child)
			offer_parts(&comparison, part.node, part.typical_node,
				    part.cause.depth + 1);
	}
	free(comparison.pending.items);
	return causes;
}
