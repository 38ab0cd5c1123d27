#include "lib/analysis/excess.h"

#include <stdlib.h>

struct luge_breakdown_node {
	uint32_t function;
	uint32_t parent; /* always an earlier node */
	uint32_t first_child;
	uint32_t next_sibling;
	uint64_t calls;
	uint64_t self_ns;
	uint64_t total_ns;
};

/* A cause that is yet to be listed, with the nodes that its own parts come from. */
struct part {
	struct luge_cause cause;
	uint32_t node;
	uint32_t typical_node;
};

struct comparison {
	const struct luge_breakdowns *breakdowns;
	double typical_weight; /* turns the sums of the typical calls into means */
	double excess_ns;
	LUGE_ARRAY(struct part) pending; /* the last is listed next */
};

void luge_breakdowns_init(struct luge_breakdowns *breakdowns)
{
	*breakdowns = (struct luge_breakdowns){.callees.allocator = &luge_libc_allocator};
	*LUGE_PUSH(&breakdowns->nodes) = (struct luge_breakdown_node){0};
}

void luge_breakdowns_release(struct luge_breakdowns *breakdowns)
{
	free(breakdowns->nodes.items);
	luge_map_release(&breakdowns->callees);
}

uint32_t luge_breakdowns_add_root(struct luge_breakdowns *breakdowns, uint32_t function)
{
	*LUGE_PUSH(&breakdowns->nodes) = (struct luge_breakdown_node){.function = function};
	return (uint32_t)breakdowns->nodes.count - 1;
}

static uint64_t callee_key(uint32_t caller, uint32_t function)
{
	return (uint64_t)caller << 32 | function;
}

uint32_t luge_breakdowns_enter(struct luge_breakdowns *breakdowns, uint32_t caller,
			       uint32_t function)
{
	uint32_t *node = luge_check_alloc(
		luge_map_insert(&breakdowns->callees, callee_key(caller, function)));
	struct luge_breakdown_node *nodes = breakdowns->nodes.items;

	for (uint32_t above = caller; above && !*node; above = nodes[above].parent) {
		if (nodes[above].function == function)
			*node = above;
	}
	if (!*node) {
		*node = luge_breakdowns_add_root(breakdowns, function);
		nodes = breakdowns->nodes.items;
		nodes[*node].parent = caller;
		nodes[*node].next_sibling = nodes[caller].first_child;
		nodes[caller].first_child = *node;
	}
	return *node;
}

void luge_breakdowns_leave(struct luge_breakdowns *breakdowns, uint32_t node,
			   const struct luge_call *call)
{
	breakdowns->nodes.items[node].calls++;
	breakdowns->nodes.items[node].self_ns += call->self_ns;
}

/* Totals come from self times, since durations would count a folded call twice. */
void luge_breakdowns_finish(struct luge_breakdowns *breakdowns)
{
	struct luge_breakdown_node *nodes = breakdowns->nodes.items;

	for (size_t i = breakdowns->nodes.count - 1; i; i--) {
		nodes[i].total_ns += nodes[i].self_ns;
		if (nodes[i].parent)
			nodes[nodes[i].parent].total_ns += nodes[i].total_ns;
	}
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

/* Node 0 is all zeros, so it stands for a callee that typical calls do not have. */
static struct part compare_nodes(const struct comparison *comparison, uint32_t node,
				 uint32_t typical_node, uint32_t depth)
{
	const struct luge_breakdown_node *here = &comparison->breakdowns->nodes.items[node];
	const struct luge_breakdown_node *usual =
		&comparison->breakdowns->nodes.items[typical_node];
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
	const struct luge_breakdown_node *nodes = comparison->breakdowns->nodes.items;
	struct part self = compare_nodes(comparison, node, typical_node, depth);
	struct luge_cause others = {
		.kind = LUGE_CAUSE_OTHERS, .function = nodes[node].function, .depth = depth};
	size_t first = comparison->pending.count;

	self.cause.kind = LUGE_CAUSE_SELF;
	self.cause.time_ns = nodes[node].self_ns;
	self.cause.typical_ns = (double)nodes[typical_node].self_ns * comparison->typical_weight;
	offer(comparison, self);
	for (uint32_t child = nodes[node].first_child; child; child = nodes[child].next_sibling) {
		const uint32_t *usual =
			luge_map_find(&comparison->breakdowns->callees,
				      callee_key(typical_node, nodes[child].function));
		struct part callee = compare_nodes(comparison, child, usual ? *usual : 0, depth);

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

luge_causes luge_explain_excess(const struct luge_breakdowns *breakdowns, uint32_t root,
				const struct luge_typical *typical)
{
	const struct luge_breakdown_node *nodes = breakdowns->nodes.items;
	struct comparison comparison = {
		.breakdowns = breakdowns,
		.typical_weight = typical->calls ? 1 / (double)typical->calls : 0,
		.excess_ns = (double)nodes[root].total_ns - (double)typical->duration_ns,
	};
	luge_causes causes = {0};

	if (comparison.excess_ns > 0)
		offer_parts(&comparison, root, typical->root, 0);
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
