/*
 * The functions of one binary, as LLVM's runtime numbers them. Unlike the agent's reader, this one
 * takes any little-endian architecture, the codeless file that luge export writes, and
 * llvm-xray's YAML.
 */
#pragma once

#include "lib/trace/tracefile.h"

/* Among the indexes: a YAML map can pass over an id. */
#define LUGE_NO_SUCH_ID UINT32_MAX

struct luge_instr_map {
	char *path; /* absolute */
	struct luge_module_record module;
	/* Each address once, in the order in which the agent has them. */
	LUGE_ARRAY(struct luge_tracefile_function) functions;
	LUGE_ARRAY(uint8_t) sled_kinds; /* for each function, a bit for each enum luge_sled_kind */
	LUGE_ARRAY(uint32_t) indexes;   /* by XRay's id, less one; folded functions have two ids */
	bool is_exported;               /* luge export wrote it, so it lists only entries */
	bool is_yaml;
	bool lacks_names; /* it is YAML, and was extracted without them */
};

/* Returns 0, or a negative errno value with a problem. Release it in either case. */
int luge_instr_map_read(struct luge_instr_map *map, const char *path, struct luge_problem *problem);
void luge_instr_map_release(struct luge_instr_map *map);
