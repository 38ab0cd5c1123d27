/* From the packed ids of one log to those of a trace, and whether the maps fit the log. */
#pragma once

#include "lib/import/log.h"
#include "lib/import/maps.h"

struct luge_xray_names {
	const struct luge_xray_objects *objects;
	uint32_t *first_ids;          /* by object; the one after the last is that of the unknown */
	LUGE_ARRAY(uint32_t) unknown; /* packed ids that no map has */
	struct luge_map unknown_numbers;
	/* The first object whose map cannot be the log's, and the first that has none. */
	const struct luge_instr_map *misfit;
	uint32_t unmapped_object;
};

void luge_xray_names_init(struct luge_xray_names *names, const struct luge_xray_objects *objects);
void luge_xray_names_release(struct luge_xray_names *names);

/* The trace's id for the function of an entry or exit, or 0 if ids have run out. */
uint32_t luge_xray_names_id(struct luge_xray_names *names, const struct luge_xray_record *record);

/* Once all records are in: adds warnings to the log, and the chunks of the names to `out`. */
void luge_xray_names_warn(const struct luge_xray_names *names, struct luge_xray_log *log,
			  const char *log_path);
void luge_xray_names_put(const struct luge_xray_names *names, struct luge_bytes *out);
