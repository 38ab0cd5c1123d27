/* Writes a selection of a binary's functions as a filter that needs no debug file. */
#pragma once

#include "lib/launch/debug_view.h"

/*
 * The view's functions have LUGE_FUNCTION_SELECTED set. With LUGE_FILTER_SKIP it lists the others,
 * which leaves the rest of a program's modules traced. `path` can be "-".
 */
void luge_list_write_filter(const char *path, const struct luge_binary *binary,
			    const struct luge_debug_view *view, enum luge_verdict verdict);
