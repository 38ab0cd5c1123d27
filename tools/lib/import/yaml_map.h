/* The instrumentation map that `llvm-xray extract` writes. */
#pragma once

#include <stdio.h>

#include "base/text.h"
#include "patch/sled.h"

struct luge_yaml_sled {
	uint32_t id;
	uint64_t function;
	enum luge_sled_kind kind;
	const char *name; /* empty if the map has none; it lasts only for the call */
};

/*
 * Passes on each sled. Returns 0; -ENOEXEC if the file does not begin as such a map; or -EINVAL
 * with a problem, which is a phrase that gives the line.
 */
int luge_yaml_map_read(FILE *file, void (*take)(const struct luge_yaml_sled *sled, void *context),
		       void *context, struct luge_problem *problem);
