#include "modules/name_list.h"

#include "os/heap.h"
#include "trace/metadata.h"

static struct luge_heap heap;
static struct luge_name_list *lists;

void luge_name_list_init(struct luge_name_list *list, const char *variable)
{
	struct luge_name_list **link = &lists;

	if (!lists)
		luge_heap_init(&heap);
	*list = (struct luge_name_list){.variable = variable, .if_left_out = ""};
	luge_name_filter_init(&list->filter, &heap.allocator);
	while (*link)
		link = &(*link)->next;
	*link = list;
}

static int explain(const struct luge_name_list *list, int error, struct luge_problem *problem)
{
	return error ? luge_problem_set(problem, "cannot use %s: %s", list->variable,
					luge_name_filter_remedy(error))
		     : 0;
}

int luge_name_list_add_all(struct luge_name_list *list, const char *text,
			   struct luge_problem *problem)
{
	return explain(list, luge_name_filter_add_list(&list->filter, LUGE_FILTER_ONLY, text),
		       problem);
}

int luge_name_list_add(struct luge_name_list *list, struct luge_span pattern,
		       struct luge_problem *problem)
{
	return explain(list, luge_name_filter_add(&list->filter, LUGE_FILTER_ONLY, pattern),
		       problem);
}

const struct luge_name_list *luge_name_lists(void)
{
	return lists;
}

size_t luge_name_list_each(struct luge_name_list *list, struct luge_module *module,
			   void (*visit)(struct luge_function *function, uint32_t id))
{
	size_t named = 0, selected = 0;

	for (size_t i = 0; list->filter.count && i < module->table.count; i++) {
		struct luge_function *function = &module->table.functions[i];

		if (!luge_function_matches(function, &list->filter, module->path))
			continue;
		visit(function, module->first_function + (uint32_t)i);
		named++;
		selected += !!(function->flags & LUGE_FUNCTION_SELECTED);
	}
	if (named && !selected)
		luge_metadata_warn(
			"%s: the filters leave out all that %s names there%s; select those functions",
			module->path, list->variable, list->if_left_out);
	return named;
}
