#include "modules/selected.h"

#include "options/filter_file.h"
#include "os/heap.h"

struct luge_selected luge_selected;

static struct luge_heap heap;

int luge_selected_load(const struct luge_settings *settings, struct luge_problem *problem)
{
	luge_name_filter_init(&luge_selected.filter, luge_heap_init(&heap));
	return luge_name_filter_add_settings(&luge_selected.filter, settings, problem);
}
