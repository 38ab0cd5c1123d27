/*
 * What a selection and a query make of each function. Matching a name is slow, so the readers of
 * one query share a catalog, from any thread.
 */
#pragma once

#include <pthread.h>

#include "lib/reader/query.h"

struct luge_catalog_entry {
	uint64_t hash;     /* luge_function_hash() */
	uint32_t function; /* LUGE_NO_FUNCTION until it has been numbered */
	bool is_selected;
	bool is_inside_root; /* as the selection's `inside` has it */
	bool is_wanted;
	bool is_part;      /* see struct luge_function_info */
	uint32_t original; /* likewise */
};

/* The figures of a selection. */
struct luge_limits {
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t min_ns;
	uint64_t max_depth;
	bool only_inside;
	bool has_name_filter;
	enum luge_time time;
};

struct luge_catalog {
	struct luge_recording *recording;
	struct luge_selection *selection;
	struct luge_limits limits;
	struct luge_query query;
	pthread_mutex_t lock;              /* guards `tables`, and the name filters */
	struct luge_catalog_table *tables; /* as the recording has its traces */
};

/*
 * The recording and the selection must outlive it, and nothing else may use the name filters
 * meanwhile. It marks the recording's partial functions. Returns 0 or -ENOMEM; close it either way.
 */
int luge_catalog_open(struct luge_catalog *catalog, struct luge_recording *recording,
		      struct luge_selection *selection, const struct luge_query *query);
void luge_catalog_close(struct luge_catalog *catalog);

/* Returns 0 or -ENOMEM. */
int luge_catalog_find(struct luge_catalog *catalog, const struct luge_tracefile *trace, uint32_t id,
		      struct luge_catalog_entry *entry);

/*
 * The same, but it also numbers the function in the recording. Only one thread may do that, so that
 * the numbers do not depend on which reader is faster.
 */
int luge_catalog_number(struct luge_catalog *catalog, const struct luge_tracefile *trace,
			uint32_t id, struct luge_catalog_entry *entry);

/* Frees what it has of the traces before this one. */
void luge_catalog_forget_before(struct luge_catalog *catalog, const struct luge_tracefile *trace);
