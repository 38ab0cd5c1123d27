/* The modules of a new file: each distinct build at each path once, with ids of its own. */
#pragma once

#include "lib/trace/trace.h"

struct luge_merged_function {
	const struct luge_trace_function *known; /* NULL if its name is lost */
	uint32_t flags;
	uint32_t holds; /* in any of the traces */
};

/* It points into the traces. */
struct luge_merged_catalog {
	LUGE_ARRAY(struct luge_trace_module) modules;
	LUGE_ARRAY(struct luge_merged_function) functions; /* by id */
	struct luge_map first_ids;                         /* by a hash of all that a module is */
	const struct luge_trace *latest;
	struct luge_map ids; /* from those of the latest trace */
};

void luge_merged_catalog_init(struct luge_merged_catalog *catalog);
void luge_merged_catalog_release(struct luge_merged_catalog *catalog);

/* Both exit if the ids run out. */
void luge_merged_catalog_add(struct luge_merged_catalog *catalog, const struct luge_trace *trace);
/* The new id of a function of the trace that was added last. */
uint32_t luge_merged_catalog_id(struct luge_merged_catalog *catalog, uint32_t id);

/* Appends the chunks of the modules and their functions, and of the holds on those. */
void luge_merged_catalog_put(const struct luge_merged_catalog *catalog, struct luge_bytes *out);
