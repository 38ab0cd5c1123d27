/* A binary's functions as its debug files show them, which the agent cannot. */
#pragma once

#include "lib/launch/binary.h"
#include "lib/symbols/lines.h"

struct luge_debug_view {
	const char *path;
	struct luge_debug_files files;
	struct luge_functions named; /* the binary's, in its order; with no sleds */
	struct luge_lines *lines;    /* NULL without DWARF, or if it was not wanted */
};

/* The path and `extra`, which may be NULL, must outlive it. It exits when out of memory. */
void luge_debug_view_open(struct luge_debug_view *view, const struct luge_binary *binary,
			  const char *path, const struct luge_symbol_files *extra,
			  bool wants_sources);
void luge_debug_view_close(struct luge_debug_view *view);

/* As luge_function_candidate(), with its source if the view has those. */
struct luge_candidate luge_debug_view_candidate(const struct luge_debug_view *view, size_t index,
						struct luge_stand_in *stand_in);
