/* The modules of a new file: each distinct build at each path once, with ids of its own. */
#pragma once

#include "lib/trace/tracefile.h"

struct luge_merged_function {
	const struct luge_tracefile_function *known; /* NULL if its name is lost */
	uint32_t flags;
	uint32_t disabled_by; /* in any of the traces */
};

/* It points into the traces. */
struct luge_merged_metadata {
	bool has_samples; /* if so, every function of a trace with exact times counts as timed */
	LUGE_ARRAY(struct luge_tracefile_module) modules;
	LUGE_ARRAY(struct luge_merged_function) functions; /* by id */
	struct luge_map first_ids; /* by a hash of the module's path, build and functions */
	LUGE_ARRAY(struct luge_muted_call) muted_calls;
	struct luge_map has_muted_call; /* by the caller's id above the function's */
	const struct luge_tracefile *latest;
	struct luge_map ids; /* from those of the latest trace */
};

void luge_merged_metadata_init(struct luge_merged_metadata *metadata);
void luge_merged_metadata_release(struct luge_merged_metadata *metadata);

/* Both exit if the ids run out. */
void luge_merged_metadata_add(struct luge_merged_metadata *metadata,
			      const struct luge_tracefile *trace);
/* The new id of a function of the trace that was added last. */
uint32_t luge_merged_metadata_id(struct luge_merged_metadata *metadata, uint32_t id);

/* Appends the chunks of the modules, of their functions, and of how those were disabled. */
void luge_merged_metadata_put(const struct luge_merged_metadata *metadata, struct luge_bytes *out);
