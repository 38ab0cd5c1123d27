#include "calls/call_tree.h"

#include <errno.h>
#include <stdbool.h>

#include "checked_allocator.h"
#include "unit.h"

enum {
	ROOTS = 2,
	NODES = 5000,
	CHILDREN = 3,
};

struct node {
	struct luge_call_node key;
	uint64_t figure;
};

static struct luge_call_node key_of(uint32_t index)
{
	return (struct luge_call_node){(index - ROOTS) / CHILDREN, (index - ROOTS) % CHILDREN};
}

/* Adds nodes until there are enough, or memory runs out. Then it finds each again. */
static void fill(struct luge_call_tree *tree)
{
	for (uint32_t i = (uint32_t)tree->count; i < NODES; i++) {
		uint32_t index = luge_call_tree_add(tree, sizeof(struct node), key_of(i));
		struct node *nodes = tree->nodes;

		if (!index)
			break;
		assert_int_equal(index, i);
		assert_int_equal(nodes[i].figure, 0);
		nodes[i].figure = i;
	}
	for (uint32_t i = ROOTS; i <= NODES; i++) {
		assert_int_equal(luge_call_tree_find(tree, sizeof(struct node), key_of(i)),
				 i < tree->count ? i : 0);
		assert_true(i >= tree->count || ((struct node *)tree->nodes)[i].figure == i);
	}
}

TEST(nodes_keep_their_places_and_figures_wherever_memory_runs_out)
{
	bool has_run_out = true;

	for (size_t allowed = 0; has_run_out; allowed++) {
		struct checked_allocator checked;
		struct luge_allocator *allocator = checked_allocator_init(&checked);
		struct luge_call_tree tree;
		int error;

		checked.allocations_left = allowed;
		error = luge_call_tree_init(&tree, sizeof(struct node), ROOTS, allocator);
		if (error) {
			assert_int_equal(error, -ENOMEM);
		} else {
			fill(&tree);
			has_run_out = tree.count < NODES;
			checked.allocations_left = SIZE_MAX;
			fill(&tree);
			assert_int_equal(tree.count, NODES);
		}
		luge_call_tree_release(&tree, sizeof(struct node));
		assert_int_equal(checked.live_bytes, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nodes_keep_their_places_and_figures_wherever_memory_runs_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
