#include "command/page/flame.h"

#include <stdlib.h>
#include <string.h>

enum {
	MAX_PATHS = 32 * 1024, /* of each series */
	/* Without this, one deep recursion would take the room of all other paths. */
	MAX_LEVELS = 500,
};

struct luge_flame_figures {
	uint64_t calls[LUGE_FLAME_MAX_SERIES];
	uint64_t ns[LUGE_FLAME_MAX_SERIES]; /* self time, until add_up() makes it the total */
	/* Its best place in any series, from 1. It is never before its caller's. */
	uint32_t rank;
};

struct luge_flame_function {
	char *label;
	char *module;
	bool is_partial; /* in any series */
};

static uint32_t function_index(struct luge_flame *flame, const struct luge_named_function *function)
{
	uint32_t *number;

	flame->numbers.allocator = &luge_libc_allocator;
	number = luge_check_alloc(luge_map_insert(&flame->numbers, luge_function_hash(function)));
	if (!*number) {
		*LUGE_PUSH(&flame->functions) = (struct luge_flame_function){
			.label = luge_xstrdup(luge_function_label(function)),
			.module = luge_xstrdup(function->module)};
		*number = (uint32_t)flame->functions.count;
	}
	flame->functions.items[*number - 1].is_partial |= function->is_partial;
	return *number - 1;
}

void luge_flame_add(struct luge_flame *flame, size_t series, struct luge_flame_source source)
{
	const struct luge_recording *recording = source.recording;
	uint32_t *functions = luge_xcalloc(recording->functions.count, sizeof(*functions));
	uint32_t *paths = luge_xcalloc(source.tree->nodes.count, sizeof(*paths));

	flame->series_count = LUGE_MAX(flame->series_count, series + 1);
	for (size_t i = 0; i < recording->functions.count; i++)
		functions[i] = function_index(flame, &recording->functions.items[i]);
	for (size_t i = LUGE_TREE_ROOT + 1; i < source.tree->nodes.count; i++) {
		const struct luge_tree_node *node = &source.tree->nodes.items[i];
		struct luge_flame_figures *figures;

		paths[i] = luge_tree_child(&flame->paths, paths[node->parent],
					   functions[node->function]);
		if (!paths[i])
			luge_fail_out_of_memory();
		LUGE_RESERVE(&flame->figures, flame->paths.nodes.count);
		flame->figures.count = flame->paths.nodes.count;
		figures = &flame->figures.items[paths[i]];
		figures->calls[series] += node->calls;
		figures->ns[series] += luge_time_part(node->self_ns, node->self_wait, source.time);
	}
	free(paths);
	free(functions);
}

void luge_flame_average(struct luge_flame *flame, size_t series, uint64_t runs)
{
	for (size_t i = 0; i < flame->figures.count; i++) {
		struct luge_flame_figures *figures = &flame->figures.items[i];

		figures->calls[series] = (figures->calls[series] + runs / 2) / runs;
		figures->ns[series] = (figures->ns[series] + runs / 2) / runs;
	}
}

static void add_up(struct luge_flame *flame)
{
	struct luge_flame_figures *figures = flame->figures.items;

	for (size_t i = flame->figures.count; i-- > LUGE_TREE_ROOT + 1;) {
		for (size_t series = 0; series < flame->series_count; series++)
			figures[flame->paths.nodes.items[i].parent].ns[series] +=
				figures[i].ns[series];
	}
}

struct weighed_path {
	uint64_t ns;
	uint32_t node;
};

/* On a tie the earlier node comes first, so a caller always comes before its callees. */
static int by_weight(const void *left, const void *right)
{
	const struct weighed_path *a = left, *b = right;

	if (a->ns != b->ns)
		return a->ns > b->ns ? -1 : 1;
	return (a->node > b->node) - (a->node < b->node);
}

/* A path that is too deep keeps the rank 0. */
static void rank_paths(struct luge_flame *flame, size_t series)
{
	struct weighed_path *order = luge_xcalloc(flame->figures.count, sizeof(*order));
	uint32_t count = 0;

	for (uint32_t node = LUGE_TREE_ROOT + 1; node < flame->figures.count; node++) {
		if (flame->paths.nodes.items[node].depth < MAX_LEVELS)
			order[count++] =
				(struct weighed_path){flame->figures.items[node].ns[series], node};
	}
	qsort(order, count, sizeof(*order), by_weight);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t *rank = &flame->figures.items[order[i].node].rank;

		*rank = *rank ? LUGE_MIN(*rank, i + 1) : i + 1;
	}
	free(order);
}

static int by_label(const void *left, const void *right, void *context)
{
	const struct luge_flame *flame = context;
	const struct luge_tree_node *nodes = flame->paths.nodes.items;

	return strcmp(flame->functions.items[nodes[*(const uint32_t *)left].function].label,
		      flame->functions.items[nodes[*(const uint32_t *)right].function].label);
}

/* One try at making the part fit. */
struct pruning {
	const struct luge_flame *flame;
	uint32_t max_rank;
	uint32_t *numbers;          /* by function: its index in `named`, plus one */
	LUGE_ARRAY(uint32_t) named; /* the functions that the frames have */
	uint64_t frames;
};

static bool is_kept(const struct pruning *pruning, uint32_t node)
{
	uint32_t rank = pruning->flame->figures.items[node].rank;

	return rank && rank <= pruning->max_rank;
}

static bool lacks_callees(const struct pruning *pruning, uint32_t node)
{
	const struct luge_tree_node *nodes = pruning->flame->paths.nodes.items;
	uint32_t child = nodes[node].first_child;

	while (child && is_kept(pruning, child))
		child = nodes[child].next_sibling;
	return child;
}

/* Its depth, its function, whether it lacks callees, and then the calls and time of each series. */
static void add_frame(struct pruning *pruning, uint32_t node, struct luge_document *document)
{
	const struct luge_flame *flame = pruning->flame;
	const struct luge_tree_node *path = &flame->paths.nodes.items[node];
	uint32_t *number = &pruning->numbers[path->function];

	if (!*number) {
		*LUGE_PUSH(&pruning->named) = path->function;
		*number = (uint32_t)pruning->named.count;
	}
	luge_document_array(document, NULL);
	luge_document_number(document, NULL, path->depth);
	luge_document_number(document, NULL, *number - 1);
	luge_document_number(document, NULL, lacks_callees(pruning, node));
	for (size_t series = 0; series < flame->series_count; series++) {
		luge_document_number(document, NULL, flame->figures.items[node].calls[series]);
		luge_document_number(document, NULL, flame->figures.items[node].ns[series]);
	}
	luge_document_end(document);
	pruning->frames++;
}

static void add_functions(const struct pruning *pruning, struct luge_document *document)
{
	luge_document_array(document, "functions");
	for (size_t i = 0; i < pruning->named.count; i++) {
		const struct luge_flame_function *function =
			&pruning->flame->functions.items[pruning->named.items[i]];

		luge_document_array(document, NULL);
		luge_page_label_field(document, NULL, function->label, function->is_partial);
		luge_page_name_field(document, NULL, function->module);
		luge_document_end(document);
	}
	luge_document_end(document);
}

static struct luge_document prune(const struct luge_flame *flame, uint32_t max_rank)
{
	struct pruning pruning = {
		.flame = flame,
		.max_rank = max_rank,
		.numbers = luge_xcalloc(flame->functions.count, sizeof(*pruning.numbers))};
	struct luge_document document = {0};
	uint64_t paths = 0;

	luge_document_array(&document, "frames");
	for (uint32_t node = LUGE_TREE_ROOT;
	     flame->figures.count && (node = luge_tree_next(&flame->paths, node)); paths++) {
		if (is_kept(&pruning, node))
			add_frame(&pruning, node, &document);
	}
	luge_document_end(&document);
	add_functions(&pruning, &document);
	luge_document_array(&document, "totals");
	for (size_t series = 0; series < flame->series_count; series++)
		luge_document_number(&document, NULL,
				     paths ? flame->figures.items[LUGE_TREE_ROOT].ns[series] : 0);
	luge_document_end(&document);
	luge_document_number(&document, "leftOut", paths - pruning.frames);
	luge_document_number(&document, "maxLevels", MAX_LEVELS);
	free(pruning.named.items);
	free(pruning.numbers);
	return document;
}

static void release(struct luge_flame *flame)
{
	for (size_t i = 0; i < flame->functions.count; i++) {
		free(flame->functions.items[i].label);
		free(flame->functions.items[i].module);
	}
	free(flame->functions.items);
	free(flame->figures.items);
	luge_map_release(&flame->numbers);
	luge_tree_release(&flame->paths);
}

void luge_flame_finish(struct luge_flame *flame, struct luge_page *page, size_t max_bytes)
{
	struct luge_document document;
	uint32_t max_rank = MAX_PATHS;

	add_up(flame);
	for (size_t series = 0; series < flame->series_count; series++)
		rank_paths(flame, series);
	luge_check_memory(luge_tree_sort(&flame->paths, by_label, flame));
	do {
		document = prune(flame, max_rank);
		max_rank /= 2;
	} while (!luge_page_try_part(page, "flame", &document, max_bytes));
	release(flame);
}
